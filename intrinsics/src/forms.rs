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

/// Reads a special register whose value changes.
#[cfg(target_arch = "nvptx64")]
macro_rules! read {
    ($out:ident, $template:literal) => {{
        let value;
        core::arch::asm!($template, out($out) value, options(nostack));
        value
    }};
}

/// One instruction with no side effect on registers, which have 32 bits unless their classes are
/// given. Its first operand is the result.
#[cfg(target_arch = "nvptx64")]
macro_rules! pure {
    ($out:ident <- $template:expr $(, $in:ident $operand:expr)*) => {{
        let result;
        core::arch::asm!(
            $template,
            out($out) result,
            $(in($in) $operand,)*
            options(pure, nomem, nostack)
        );
        result
    }};
    ($template:expr $(, $operand:expr)*) => {
        pure!(reg32 <- $template $(, reg32 $operand)*)
    };
}
