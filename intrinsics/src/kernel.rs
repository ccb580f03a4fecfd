//! Turns a Rust function into a kernel that both a GPU and the emulator can launch.

/// A launch handle: a kernel that takes the parameter struct `P`. [`kernel!`](crate::kernel!)
/// makes one.
#[derive(Debug)]
pub struct Kernel<P> {
    #[doc(hidden)]
    pub entry: Entry,
    #[doc(hidden)]
    pub run: fn(&P),
}

impl<P> Clone for Kernel<P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> Copy for Kernel<P> {}

impl<P> Kernel<P> {
    /// The name of its PTX entry.
    pub fn name(&self) -> &'static str {
        self.entry.name
    }

    /// The threads in each of its blocks.
    pub fn threads(&self) -> u32 {
        self.entry.threads
    }

    /// The same kernel in smaller blocks, for one that asks [`block_size`](crate::thread::block_size)
    /// and assumes none. There is none unless `threads` is whole warps, and at most what it has now.
    pub fn with_threads(mut self, threads: u32) -> Option<Self> {
        let fits = (1..=self.entry.threads).contains(&threads);
        self.entry.threads = threads;
        (fits && threads.is_multiple_of(crate::WARP_SIZE)).then_some(self)
    }

    /// Asks that about `percent` of an SM's fast memory be shared memory while it runs, and the
    /// rest L1 cache. It is a hint, and changes no result.
    pub fn with_carve_out(mut self, percent: u8) -> Self {
        self.entry.carve_out = Some(percent.min(100));
        self
    }
}

/// What a back end needs to know of a kernel.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub name: &'static str,
    pub threads: u32,
    pub shared_bytes: u32,
    pub carve_out: Option<u8>,
    pub module: &'static Module,
}

/// The PTX of one crate's kernels.
#[doc(hidden)]
#[derive(Debug)]
pub struct Module {
    pub package: &'static str,
    /// Empty if it has not been generated.
    pub ptx: &'static str,
    /// Of the sources that the host code was built from.
    pub fingerprint: u64,
}

impl Module {
    /// Whether the PTX was generated from the same sources as the running host code.
    pub fn is_current(&self) -> bool {
        let stated = self.ptx.lines().find_map(|line| line.strip_prefix("// fingerprint "));
        stated.and_then(|digits| digits.parse().ok()) == Some(self.fingerprint)
    }
}

/// Leaves a note in the entry's PTX, which the PTX builder turns into launch bounds.
#[doc(hidden)]
#[cfg(target_arch = "nvptx64")]
#[inline(always)]
pub fn note_entry<const THREADS: u32, const MIN_BLOCKS: u32, const FINGERPRINT: u64>() {
    // SAFETY: it is only a comment.
    unsafe {
        core::arch::asm!(
            "// lanepipe entry {} {} {}",
            const THREADS,
            const MIN_BLOCKS,
            const FINGERPRINT,
            options(nomem, nostack)
        );
    }
}

#[doc(hidden)]
pub const fn combine_fingerprints(own: &str, used: &[u64]) -> u64 {
    let Ok(mut fingerprint) = u64::from_str_radix(own, 16) else {
        panic!("a fingerprint is hexadecimal")
    };
    let mut i = 0;
    while i < used.len() {
        fingerprint = fingerprint.rotate_left(7) ^ used[i];
        i += 1;
    }
    fingerprint
}

/// Defines `FINGERPRINT` at the root of a crate whose code ends up in kernels: a hash of its
/// sources, and of those of the crates listed. Its `build.rs` calls `lanepipe_ptx::build_script`.
#[macro_export]
macro_rules! fingerprint {
    ($($used:ident),* $(,)?) => {
        #[doc(hidden)]
        pub const FINGERPRINT: u64 =
            $crate::kernel::combine_fingerprints(env!("LANEPIPE_FINGERPRINT"), &[$($used::FINGERPRINT),*]);
    };
}

/// Embeds a crate's `kernels.ptx`. It stands at the root of every crate that uses
/// [`kernel!`](crate::kernel!), and lists the other crates whose code the kernels use, as
/// [`fingerprint!`](crate::fingerprint) does. PTX made from other sources is refused at load.
#[macro_export]
macro_rules! module {
    ($($used:ident),* $(,)?) => {
        $crate::fingerprint!($($used),*);

        #[doc(hidden)]
        #[cfg(not(target_arch = "nvptx64"))]
        pub static MODULE: $crate::kernel::Module = $crate::kernel::Module {
            package: env!("CARGO_PKG_NAME"),
            ptx: include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx")),
            fingerprint: FINGERPRINT,
        };
    };
}

/// Gives a function its PTX entry, its launch bounds and a typed launch handle.
///
/// The function takes a reference to a `#[repr(C)]` parameter struct, and then its
/// [`shared!`](crate::shared) memory if it has any. The handle's name is the entry's name, unless
/// `name = ..` comes first. `min_blocks` asks `ptxas` to keep registers low enough for that many
/// blocks on each SM.
///
/// ```text
/// kernel! {
///     /// Sums a tile of values.
///     pub fn tile_sum(Sum<'a>) = sum, threads = 256, min_blocks = 4, shared = SumShared
/// }
///
/// gpu.launch(tile_sum(), blocks, &Sum { values: values.view(), total: total.view_mut() })?;
/// ```
///
/// Write the parameter struct's lifetime as `'a`.
#[macro_export]
#[cfg_attr(target_arch = "nvptx64", allow_internal_unstable(abi_ptx))]
#[allow(clippy::crate_in_macro_def)] // `MODULE` and `FINGERPRINT` are those of the calling crate.
macro_rules! kernel {
    (
        $(#[$meta:meta])* $vis:vis fn $handle:ident($params:ty) = $run:expr, threads = $($rest:tt)*
    ) => {
        $crate::kernel! {
            $(#[$meta])* $vis fn $handle($params) = $run, name = stringify!($handle), threads = $($rest)*
        }
    };
    (
        $(#[$meta:meta])* $vis:vis fn $handle:ident($params:ty) = $run:expr, name = $name:expr,
        threads = $threads:expr $(, min_blocks = $min_blocks:expr)? $(, shared = $shared:ty)? $(,)?
    ) => {
        $(#[$meta])*
        #[allow(unexpected_cfgs)]
        #[cfg_attr(target_arch = "nvptx64", allow(dead_code, reason = "only the host launches it"))]
        $vis fn $handle<'a>() -> $crate::Kernel<$params> {
            // Macros do not hide the names of functions, so these keep clear of the caller's.
            #[inline(always)]
            fn lanepipe_run<'a>(params: &$params) {
                $run(params $(, <$shared as $crate::memory::SharedLayout>::get())?)
            }

            // Only the crate being built gets entries, not the kernel crates that it depends on.
            #[cfg(lanepipe_entries)]
            #[unsafe(export_name = $name)]
            #[allow(improper_ctypes_definitions)]
            extern "ptx-kernel" fn lanepipe_entry<'a>(params: $params) {
                $crate::kernel::note_entry::<{ $threads }, { 1 $(* $min_blocks)? }, { crate::FINGERPRINT }>();
                lanepipe_run(&params);
            }

            const {
                assert!($threads % $crate::WARP_SIZE == 0 && $threads <= 1024, "a block is 1 to 32 whole warps");
            }
            #[cfg(target_arch = "nvptx64")]
            let module = &$crate::kernel::Module { package: "", ptx: "", fingerprint: 0 };
            #[cfg(not(target_arch = "nvptx64"))]
            let module = &crate::MODULE;
            let shared_bytes = 0 $(+ <$shared as $crate::memory::SharedLayout>::BYTES)?;
            $crate::Kernel { entry: $crate::kernel::Entry { name: $name, threads: $threads, shared_bytes, carve_out: None, module }, run: lanepipe_run }
        }
    };
}
