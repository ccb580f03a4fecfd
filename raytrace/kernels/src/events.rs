//! What the traversals tell the emulator, for `explain`.

use lanepipe_intrinsics::events;

events! {
    /// A ray visits a node.
    "node": Visit { ray: u32, node: u32 }
    /// What a wide node's slots hold, and the bits of that whose boxes the ray enters.
    "slots": Slots { ray: u32, node: u32, contents: u32, entered: u32 }
    /// A ray tests a triangle. `t` is that of its best hit afterwards.
    "triangle": TriangleTest { ray: u32, id: u32, is_best: u32, t: f32 }
}
