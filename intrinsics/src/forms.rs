//! How an operation states its two forms.

/// Picks the GPU's form or the host model. The GPU's form may use inline assembly.
macro_rules! either {
    (gpu: $gpu:expr, host: $host:expr $(,)?) => {{
        #[cfg(target_arch = "nvptx64")]
        #[allow(unused_unsafe)]
        // SAFETY: a GPU form touches registers, and memory only at an address that a view made.
        let result = unsafe { $gpu };
        #[cfg(not(target_arch = "nvptx64"))]
        let result = $host;
        result
    }};
}

/// One instruction with no side effect on 32-bit registers. Its first operand is the result.
#[cfg(target_arch = "nvptx64")]
macro_rules! pure {
    ($template:expr $(, $operand:expr)*) => {{
        let result;
        core::arch::asm!(
            $template,
            out(reg32) result,
            $(in(reg32) $operand,)*
            options(pure, nomem, nostack)
        );
        result
    }};
}
