//! Turns scalar Rust into code for SIMD lanes, as ISPC does for C. It serves sibling crates' build
//! scripts, and may change in any release.
//!
//! The kernels' source is written for one pixel. This rewrites its syntax so that it works on the types of
//! `lanepipe-lanes`, and leaves the rest to the type checker. No arithmetic is reordered, so each lane
//! gets the scalar code's bits.
//!
//! | scalar | wide |
//! | --- | --- |
//! | `f32`, `Varying<u32>`, `Varying<bool>` | `Float`, `Uint`, `Mask` |
//! | `Option<T>`, `ReadOnly<T>` | `Maybe<T>`, `Table<T>` |
//! | `a < b`, `a && b`, `a as f32` | calls of traits, for uniform and varying operands alike |
//! | `if`, `if let Some`, `let Some else`, `let x = y?`, early `return` | both ways, blended by a mask |
//!
//! `docs/cpu.md` has the rules that widened source must keep.

mod branches;
mod expressions;
mod items;
mod structs;

use std::path::{Path, PathBuf};
use std::{env, fs};

use syn::{File, Item, parse_quote};

/// What to widen, and how. Items are named as `function`, `Type` or `Type::method`.
#[derive(Default)]
pub struct Plan<'a> {
    /// Items that lanes have no use for, or methods whose wide form is written by hand. A module that is
    /// named here gives its scalar items.
    pub left_out: &'a [&'a str],
    /// Methods. A type that is named here, even as `Type::`, loses all its others.
    pub only: &'a [&'a str],
    /// Functions that come from the module `by_hand`.
    pub by_hand: &'a [&'a str],
    /// Large functions with several callers, which are compiled once. All others are inlined.
    pub outlined: &'a [&'a str],
    /// Types that all lanes can get from one scalar value, by `From`.
    pub shared: &'a [&'a str],
    /// Like `shared`, and they keep that value in a field `scalar`.
    pub keeping: &'a [&'a str],
    /// Like `shared`, for rows of a table.
    pub rows: &'a [&'a str],
    /// Rows of which each lane may read or write its own.
    pub gathered: &'a [&'a str],
}

impl Plan<'_> {
    /// Writes `wide.rs` to `OUT_DIR`: the crate at `root`, with its modules, as a module `widened`. Beside
    /// it must be `lanes`, `by_hand`, `scalar` with the scalar types, and `shading` if it uses that.
    ///
    /// # Panics
    /// If a file cannot be read, parsed or written.
    pub fn write(&self, root: impl AsRef<Path>) {
        self.write_items(self.read(root.as_ref()));
    }

    /// The same for some files of a crate. They become modules side by side, and `crate` and `super` give
    /// the items of all of them and of `by_hand`.
    pub fn write_modules(&self, files: &[&str]) {
        let modules = files.iter().map(Path::new).flat_map(|file| {
            let named = if file.ends_with("mod.rs") { file.parent() } else { Some(file) };
            let name =
                named.and_then(Path::file_stem).expect("a file has a name").to_string_lossy();
            let (name, items) = (quote::format_ident!("{name}"), self.read(file));
            [
                parse_quote! { pub mod #name { #(#items)* } },
                parse_quote! { pub use self::#name::*; },
            ]
        });
        self.write_items(modules.chain([parse_quote! { pub use by_hand::*; }]).collect());
    }

    fn write_items(&self, mut items: Vec<Item>) {
        items::widen(self, &mut items);
        let file: File = parse_quote! {
            #[allow(warnings, missing_docs, clippy::all, clippy::restriction)]
            pub mod widened { #(#items)* }
        };
        let path = PathBuf::from(env::var_os("OUT_DIR").expect("it runs in a build script"));
        fs::write(path.join("wide.rs"), prettyplease::unparse(&file)).expect("OUT_DIR is writable");
    }

    fn wants(&self, name: &str) -> bool {
        let owner = |name: &'_ str| name.split_once("::").map(|(owner, _)| owner.to_owned());
        let is_limited =
            owner(name).is_some() && self.only.iter().any(|it| owner(it) == owner(name));
        !self.left_out.contains(&name) && (!is_limited || self.only.contains(&name))
    }

    /// A file's items, with those of its modules in place.
    fn read(&self, path: &Path) -> Vec<Item> {
        println!("cargo::rerun-if-changed={}", path.display());
        let fail = |error: &dyn std::error::Error| -> ! { panic!("{}: {error}", path.display()) };
        let text = fs::read_to_string(path).unwrap_or_else(|error| fail(&error));
        let mut items = syn::parse_file(&text).unwrap_or_else(|error| fail(&error)).items;
        for item in &mut items {
            let Item::Mod(module) = item else { continue };
            let name = module.ident.to_string();
            let inner = if self.left_out.contains(&&*name) {
                vec![parse_quote! { pub use scalar::*; }]
            } else if module.content.is_none() {
                let file = path.with_file_name(format!("{name}.rs"));
                self.read(&if file.exists() {
                    file
                } else {
                    path.with_file_name(name).join("mod.rs")
                })
            } else {
                continue;
            };
            (module.content, module.semi) = (Some((Default::default(), inner)), None);
        }
        items
    }
}
