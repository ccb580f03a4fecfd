//! Each operation against its scalar twin.

use super::*;

const AWKWARD: [f32; 16] = [
    0.0,
    -0.0,
    1.0,
    -1.5,
    0.1,
    -2.5,
    3.7e9,
    5e9,
    1e-40,
    -1e-45,
    16_777_217.0,
    f32::MAX,
    f32::MIN_POSITIVE,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
];

fn bits(x: f32) -> u32 {
    if x.is_nan() { u32::MAX } else { x.to_bits() }
}

fn numbers_match_scalars() {
    use lanepipe_intrinsics::float as scalar;
    for (first, b) in (0..AWKWARD.len()).flat_map(|first| AWKWARD.map(|b| (first, b))) {
        let a: [f32; LANES] = array(|lane| AWKWARD[(first + lane) % AWKWARD.len()]);
        let (x, y) = (Float::new(a), Float::from(b));
        let floats = |wide: Float, scalar: &dyn Fn(f32) -> f32| {
            assert_eq!(wide.lanes().map(bits), a.map(scalar).map(bits), "{a:?}, {b}");
        };
        floats(min(x, y), &|a| scalar::min(a, b));
        floats(max(x, y), &|a| scalar::max(a, b));
        floats(fma(x, y, x), &|a| a.mul_add(b, a));
        floats(sqrt(x) / y - floor(x), &|a| a.sqrt() / b - a.floor());
        floats(-x.abs().copysign(y), &|a| -a.abs().copysign(b));
        floats(x.next_up(), &f32::next_up);
        floats(x.signum(), &f32::signum);
        floats(canonical(x), &scalar::canonical);
        floats(Cast::<f32>::cast(x.to_bits()), &|a| a.to_bits() as f32);
        assert_eq!(Cast::<u32>::cast(x).lanes(), a.map(|a| a as u32));
        assert_eq!(x.to_bits().reverse_bits().lanes(), a.map(|a| a.to_bits().reverse_bits()));

        let verdicts = |wide: Mask, scalar: &dyn Fn(f32) -> bool| {
            assert_eq!(array(|lane| wide.ballot() >> lane & 1 != 0), a.map(scalar), "{a:?}, {b}");
        };
        verdicts(x.below(y), &|a| a < b);
        verdicts(x.at_least(y), &|a| a >= b);
        verdicts(!x.equals(y), &|a| a != b);
        verdicts(x.is_normal(), &f32::is_normal);
        verdicts(x.to_bits().above(y.to_bits()), &|a| a.to_bits() > b.to_bits());
    }
}

fn vectors_match_glam() {
    let rows =
        Vec::from_iter((1..40).map(|it| glam::vec3(0.1, -0.7, 1.3) * 1.37_f32.powi(it) + 0.3));
    let (index, other) = (Uint::LANE * 5 + 3, glam::vec3(0.3, 1.7, -0.9));
    let (a, b) = (Vec3::gather(&rows, index), Vec3::from(other));
    let turned = a.truncate().rotate(b.truncate());
    let wide = [a.dot(b), a.cross(b).length_squared(), turned.perp_dot(a.truncate()), (a / b.x).z];
    for (lane, index) in index.lanes().into_iter().enumerate() {
        let (a, b) = (rows[(index as usize).min(rows.len() - 1)], other);
        let turned = a.truncate().rotate(b.truncate());
        assert_eq!(
            wide.to_rows()[lane],
            [a.dot(b), a.cross(b).length_squared(), turned.perp_dot(a.truncate()), (a / b.x).z]
        );
    }
}

fn rows_survive_transposing() {
    let rows: [[u32; 8]; LANES] = array(|lane| array(|word| (100 * lane + word) as u32));
    let wide = <[Uint; 8]>::from_rows(&rows);
    assert_eq!(wide[5].lanes(), rows.map(|row| row[5]));
    assert_eq!(wide.to_rows(), rows);
    assert_eq!(Uint::gather(&rows[1], Uint::LANE).lanes(), array(|lane| rows[1][lane.min(7)]));
}

fn a_gather_stays_in_its_table() {
    let rows = Vec::from_iter((0..5).map(|it| [it, 10 + it, 20 + it]));
    let places = array(|lane| [4, 0, u32::MAX, 5, 3][lane % 5]);
    let [.., last] = <[Uint; 3]>::gather_at(&rows, &places);
    assert_eq!(last.lanes(), places.map(|it| 20 + it.min(4)));
    assert_eq!(Uint::gather(&[], Uint::LANE).lanes(), [0; LANES]);
    assert_eq!(<[Uint; 4]>::gather(&[], Uint::from(0))[3].lanes(), [0; LANES]);
}

fn a_blend_of_options_keeps_each_lanes_own() {
    let (is_low, is_odd) = (Uint::LANE.below(4), (Uint::LANE & 1).equals(1));
    let blended = is_low.choose(is_odd.then_some_each(Uint::LANE), Maybe::some(Uint::from(50)));
    assert_eq!(blended.map_or(Uint::from(9), |it| it + 1).lanes()[..6], [9, 2, 9, 4, 51, 51]);
    assert!(is_low.choose(Maybe::NONE, is_low.then_some_each(())).split().1.is_none());
}

pub fn all() {
    assert!(is_available(), "the processor lacks the instructions for {LANES} lanes");
    numbers_match_scalars();
    vectors_match_glam();
    rows_survive_transposing();
    a_gather_stays_in_its_table();
    a_blend_of_options_keeps_each_lanes_own();
}
