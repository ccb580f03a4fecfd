//! Modules, imports and functions.

use quote::ToTokens;
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, Block, FnArg, ImplItem, Item, ItemImpl, ItemTrait, Signature, TraitItem, Type,
    UseTree, Visibility, parse_quote,
};

use crate::expressions::Widener;
use crate::{Plan, structs};

/// Imports that begin with the first path get the second. `crate` is dealt with apart.
const IMPORTS: [(&str, &str); 4] = [
    ("glam", "lanes"),
    ("core :: f32", "lanes"),
    ("lanepipe_intrinsics :: float", "lanes"),
    ("lanepipe_shading", "shading"),
];

pub fn widen(plan: &Plan, items: &mut Vec<Item>) {
    let mut widener = Widener::default();
    structs::varying_fields(items, &mut widener.varying_fields);
    module(plan, &mut widener, items, 0);
}

fn module(plan: &Plan, widener: &mut Widener, items: &mut Vec<Item>, depth: usize) {
    let root = vec!["super"; depth].join(" :: ");
    let (root, beside) =
        if depth == 0 { ("self", "super".into()) } else { (&*root, root.clone() + " :: super") };
    let beside: syn::Path = syn::parse_str(&beside).expect("it is a path");
    let mut wide: Vec<Item> = vec![
        parse_quote! { use #beside::{by_hand, lanes, scalar, shading}; },
        parse_quote! { use {by_hand::*, lanes::prelude::*}; },
    ];
    let is_wanted = |name: &dyn ToString| plan.wants(&name.to_string());
    for mut item in items.drain(..) {
        match &mut item {
            Item::Mod(it) if !is_test(&it.attrs) => {
                (it.vis, it.attrs) = (public(), Vec::new());
                module(plan, widener, &mut it.content.as_mut().expect("it was read").1, depth + 1);
            }
            Item::Use(it) => {
                it.attrs.clear();
                if !matches!(it.vis, Visibility::Inherited) {
                    it.vis = public();
                }
                if !prune(&mut it.tree, &is_wanted) {
                    continue;
                }
                it.tree = import(&it.tree, root);
            }
            Item::Fn(it) if plan.by_hand.contains(&&*it.sig.ident.to_string()) => {
                let name = &it.sig.ident;
                item = parse_quote! { pub use by_hand::#name; };
            }
            Item::Fn(it) if is_wanted(&it.sig.ident) && !is_test(&it.attrs) => {
                it.vis = public();
                let is_outlined = plan.outlined.contains(&&*it.sig.ident.to_string());
                function(widener, &mut it.attrs, &mut it.sig, &mut it.block, is_outlined);
            }
            Item::Impl(it)
                if is_wanted(&name_of(&it.self_ty))
                    && it.trait_.iter().all(|it| is_wanted(&it.1.to_token_stream())) =>
            {
                implementation(plan, widener, it)
            }
            Item::Trait(it) if is_wanted(&it.ident) => declaration(plan, widener, it),
            Item::Const(it) if is_wanted(&it.ident) => {
                (it.vis, it.attrs) = (public(), Vec::new());
                widener.visit_item_const_mut(it);
            }
            Item::Static(it) if is_wanted(&it.ident) => (it.vis, it.attrs) = (public(), Vec::new()),
            Item::Struct(it) if is_wanted(&it.ident) => {
                wide.extend(structs::widen(plan, widener, it))
            }
            Item::Enum(it) if is_wanted(&it.ident) => wide.extend(structs::widen_enum(plan, it)),
            _ => continue,
        }
        wide.push(item);
    }
    *items = wide;
}

fn implementation(plan: &Plan, widener: &mut Widener, it: &mut ItemImpl) {
    let (owner, mut members) = (name_of(&it.self_ty), std::mem::take(&mut it.items));
    let visibility = if it.trait_.is_none() { public() } else { Visibility::Inherited };
    let path = |name: &syn::Ident| format!("{owner}::{name}");
    widener.visit_item_impl_mut(it);
    members.retain(|it| match it {
        ImplItem::Fn(it) => plan.wants(&path(&it.sig.ident)),
        ImplItem::Const(it) => plan.wants(&path(&it.ident)),
        _ => true,
    });
    for member in &mut members {
        match member {
            ImplItem::Fn(it) => {
                let is_outlined = plan.outlined.contains(&&*path(&it.sig.ident));
                it.vis = visibility.clone();
                function(widener, &mut it.attrs, &mut it.sig, &mut it.block, is_outlined);
            }
            ImplItem::Const(it) => {
                (it.vis, it.attrs) = (visibility.clone(), Vec::new());
                widener.visit_impl_item_const_mut(it);
            }
            other => widener.visit_impl_item_mut(other),
        }
    }
    (it.items, it.attrs) = (members, Vec::new());
}

fn declaration(plan: &Plan, widener: &mut Widener, it: &mut ItemTrait) {
    let owner = &it.ident;
    it.attrs.clear();
    it.items.retain_mut(|member| {
        let TraitItem::Fn(it) = member else { return true };
        let (mut no_body, has_body) = (parse_quote!({}), it.default.is_some());
        let body = it.default.as_mut().unwrap_or(&mut no_body);
        function(widener, &mut it.attrs, &mut it.sig, body, false);
        it.attrs.retain(|_| has_body);
        plan.wants(&format!("{owner}::{}", it.sig.ident))
    });
}

/// A parameter that varies also takes a uniform value, unless that would make an outlined function generic.
fn function(
    widener: &mut Widener,
    attributes: &mut Vec<Attribute>,
    signature: &mut Signature,
    body: &mut Block,
    is_outlined: bool,
) {
    widener.is_const = signature.constness.is_some();
    widener.visit_signature_mut(signature);
    widener.function_body(body);
    widener.is_const = false;
    *attributes = vec![parse_quote!(#[inline(always)])];
    if is_outlined {
        // It borrows copies. A reference to one field would keep the caller's whole struct in memory.
        let borrowed = signature.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(it) if matches!(*it.ty, syn::Type::Reference(_)) => Some(&it.pat),
            _ => None,
        });
        *body = parse_quote!({
            #(let #borrowed = &{ *#borrowed };)*
            lanes::outlined(#[inline(always)] move || #body)
        });
        return;
    }
    for input in &mut signature.inputs {
        if let FnArg::Typed(syn::PatType { pat, ty, .. }) = input
            && name_of(ty) == "Uint"
        {
            let syn::Pat::Ident(name) = &mut **pat else { continue };
            let (binding, bare) = (name.clone(), name.ident.clone());
            name.mutability = None;
            body.stmts.insert(0, parse_quote! { let #binding: #ty = #bare.into(); });
            **ty = parse_quote!(impl Into<#ty>);
        }
    }
}

/// Drops the names that are not wanted, and says whether any is left.
fn prune(tree: &mut UseTree, is_wanted: &dyn Fn(&dyn ToString) -> bool) -> bool {
    match tree {
        UseTree::Path(it) => prune(&mut it.tree, is_wanted),
        // No wide type is written with it.
        UseTree::Name(it) if it.ident == "Varying" => false,
        UseTree::Name(it) => is_wanted(&it.ident),
        UseTree::Group(it) => {
            let trees = std::mem::take(&mut it.items).into_iter();
            it.items = trees.filter_map(|mut it| prune(&mut it, is_wanted).then_some(it)).collect();
            !it.items.is_empty()
        }
        _ => true,
    }
}

fn import(tree: &UseTree, root: &str) -> UseTree {
    let text = tree.to_token_stream().to_string();
    let moved = IMPORTS.into_iter().chain([("crate", root)]).find_map(|(from, to)| {
        Some(format!("{to} ::{}", text.strip_prefix(from)?.strip_prefix(" ::")?))
    });
    syn::parse_str(&moved.unwrap_or(text)).expect("only its first names have changed")
}

/// The last name in a type's path, or nothing.
pub fn name_of(ty: &Type) -> String {
    let Type::Path(path) = ty else { return String::new() };
    path.path.segments.last().map(|it| it.ident.to_string()).unwrap_or_default()
}

pub fn public() -> Visibility {
    parse_quote!(pub)
}

fn is_test(attributes: &[Attribute]) -> bool {
    attributes
        .iter()
        .any(|it| matches!(&*it.meta.to_token_stream().to_string(), "test" | "cfg (test)"))
}
