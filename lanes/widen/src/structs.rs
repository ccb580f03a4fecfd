//! Structs and enums, and the ways between them and their scalar twins.

use std::collections::HashSet;

use quote::{ToTokens, quote};
use syn::visit_mut::VisitMut;
use syn::{Fields, Item, ItemEnum, ItemStruct, Member, Type, parse_quote};

use crate::Plan;
use crate::expressions::Widener;
use crate::items::{name_of, public};

/// Finds the names of the fields that are declared `Varying`.
pub fn varying_fields(items: &[Item], names: &mut HashSet<(String, String)>) {
    for item in items {
        match item {
            Item::Mod(syn::ItemMod { content: Some((_, items)), .. }) => {
                varying_fields(items, names)
            }
            Item::Struct(it) => {
                let varying = it.fields.iter().filter(|field| name_of(&field.ty) == "Varying");
                let name = |field: &syn::Field| field.ident.to_token_stream().to_string();
                names.extend(varying.map(|field| (it.ident.to_string(), name(field))));
            }
            _ => {}
        }
    }
}

/// Gives the impls that go with it.
pub fn widen(plan: &Plan, widener: &mut Widener, it: &mut ItemStruct) -> Vec<Item> {
    let is_in = |list: &[&str]| list.contains(&&*it.ident.to_string());
    let [is_shared, is_keeping, is_row, is_gathered] =
        [plan.shared, plan.keeping, plan.rows, plan.gathered].map(is_in);
    let is_half = |ty: &Type| ty.to_token_stream().to_string().contains("u16");
    let halves = Vec::from_iter(it.fields.iter().map(|field| is_half(&field.ty)));
    let has_default =
        it.attrs.iter().any(|it| it.meta.to_token_stream().to_string().contains(", Default"));
    it.fields.iter_mut().for_each(|field| (field.vis, field.attrs) = (public(), Vec::new()));
    (it.vis, it.attrs) = (public(), vec![parse_quote!(#[derive(Clone, Copy)])]);
    widener.visit_item_struct_mut(it);

    let (name, (generics, arguments, _)) = (&it.ident, it.generics.split_for_impl());
    let members: Vec<Member> = it.fields.members().collect();
    let types = Vec::from_iter(it.fields.iter().map(|field| &field.ty));
    let scalar = quote!(scalar::#name #arguments);
    let mut impls: Vec<Item> = Vec::new();
    if has_default {
        impls.push(parse_quote! {
            impl Default for #name {
                #[inline(always)]
                fn default() -> Self { Self { #(#members: Default::default()),* } }
            }
        });
    }
    if it.generics.params.is_empty() && !is_keeping {
        // The integers of a row that lanes share only lead to other rows, and are spent before a blend.
        let is_spent =
            |ty: &Type| is_row && ty.to_token_stream().to_string().contains("u32") && !is_gathered;
        let blended = types.iter().filter(|ty| !is_spent(ty));
        let values = members.iter().zip(&types).map(|(member, ty)| match is_spent(ty) {
            true => quote!(yes.#member),
            false => quote!(Blend::blend(mask, yes.#member, no.#member)),
        });
        // With `for`, a bound that does not hold is an error only where a blend is needed.
        impls.push(parse_quote! {
            impl Blend for #name where #(for<'any> #blended: Blend),* {
                #[inline(always)]
                fn blend(mask: Mask, yes: Self, no: Self) -> Self { Self { #(#members: #values),* } }
            }
        });
    }
    if is_shared || is_keeping || is_row || is_gathered {
        let values = members.iter().zip(&types).map(|(member, ty)| match ty {
            Type::Array(_) => quote!(scalar.#member.map_each(#[inline(always)] |it| it.into())),
            _ if name_of(ty) == "Uint" => quote!(u32::from(scalar.#member).into()),
            _ => quote!(scalar.#member.into()),
        });
        let kept = is_keeping.then(|| quote!(scalar));
        impls.push(parse_quote! {
            impl #generics From<#scalar> for #name #arguments {
                #[inline(always)]
                fn from(scalar: #scalar) -> Self { Self { #(#members: #values,)* #kept } }
            }
        });
    }
    if is_row || is_gathered {
        impls.push(parse_quote! {
            impl Row for #name {
                type Scalar = #scalar;
                type Gathered = Self;
                #[inline(always)]
                fn spread(row: #scalar) -> Self { row.into() }
            }
        });
    }
    if is_gathered {
        let reads = halves
            .iter()
            .map(|&is_half| if is_half { quote!(Uint::read_half) } else { quote!(Words::read) });
        impls.push(parse_quote! {
            impl Words for #name {
                type Scalar = #scalar;
                #[inline(always)]
                fn read(words: &lanes::RowWords, offset: usize) -> Self {
                    Self { #(#members: #reads(words, offset + core::mem::offset_of!(#scalar, #members))),* }
                }
                #[inline(always)]
                fn write(self, words: &mut lanes::RowWords, offset: usize) {
                    #(self.#members.write(words, offset + core::mem::offset_of!(#scalar, #members));)*
                }
            }
        });
    }
    if let (true, Fields::Named(fields)) = (is_keeping, &mut it.fields) {
        fields.named.push(parse_quote!(pub scalar: #scalar));
    }
    impls
}

/// An enum is uniform, and has no fields.
pub fn widen_enum(plan: &Plan, it: &mut ItemEnum) -> Vec<Item> {
    (it.vis, it.attrs) = (public(), vec![parse_quote!(#[derive(Clone, Copy, PartialEq)])]);
    it.variants.iter_mut().for_each(|variant| variant.attrs.clear());
    let (name, variants) = (&it.ident, it.variants.iter().map(|it| &it.ident));
    let mut impls: Vec<Item> = vec![parse_quote! {
        impl Equate<Self> for #name {
            type Verdict = bool;
            #[inline(always)]
            fn equals(self, other: Self) -> bool { self == other }
        }
    }];
    if plan.shared.contains(&&*name.to_string()) {
        impls.push(parse_quote! {
            impl From<scalar::#name> for #name {
                #[inline(always)]
                fn from(scalar: scalar::#name) -> Self {
                    match scalar {
                        #(scalar::#name::#variants => Self::#variants,)*
                        _ => unreachable!("both are made of one source"),
                    }
                }
            }
        });
    }
    impls
}
