//! Types, literals, operators and calls.

use std::collections::HashSet;

use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, Lit, Type, parse_quote};

use crate::branches;
use crate::items::name_of;

/// Methods of `std` that have a wide twin with `_each` after its name.
const RENAMED: [&str; 3] = ["map", "then", "then_some"];

#[derive(Default)]
pub struct Widener {
    /// Each struct's name with that of a field.
    pub varying_fields: HashSet<(String, String)>,
    /// Whether the code must run at compile time.
    pub is_const: bool,
    /// What `Self` stands for.
    owner: String,
}

impl Widener {
    pub fn function_body(&mut self, body: &mut Block) {
        branches::remove_returns(body);
        self.visit_block_mut(body);
    }

    fn constant(&mut self, ty: &mut Type, value: &mut Expr) {
        let was_const = std::mem::replace(&mut self.is_const, true);
        if name_of(ty) == "f32" {
            FirstLanes.visit_expr_mut(value);
            *value = parse_quote!(Float::splat(#value));
        } else {
            self.visit_expr_mut(value);
        }
        self.visit_type_mut(ty);
        self.is_const = was_const;
    }

    fn splat(&self, scalar: &Expr) -> Expr {
        if self.is_const {
            parse_quote!(const { Float::splat(#scalar) })
        } else {
            parse_quote!(<Float as From<f32>>::from(#scalar))
        }
    }
}

impl VisitMut for Widener {
    fn visit_item_impl_mut(&mut self, it: &mut syn::ItemImpl) {
        self.owner = name_of(&it.self_ty);
        visit_mut::visit_item_impl_mut(self, it);
    }

    fn visit_item_const_mut(&mut self, it: &mut syn::ItemConst) {
        it.attrs.clear();
        self.constant(&mut it.ty, &mut it.expr);
    }

    fn visit_impl_item_const_mut(&mut self, it: &mut syn::ImplItemConst) {
        self.constant(&mut it.ty, &mut it.expr);
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        *ty = match ty.to_token_stream().to_string().strip_prefix("Varying") {
            Some(" < bool >") => parse_quote!(Mask),
            Some(" < i32 >") => parse_quote!(Int),
            Some(_) => parse_quote!(Uint),
            None if name_of(ty) == "Global" => parse_quote!(lanes::Unwritten),
            None => return visit_mut::visit_type_mut(self, ty),
        };
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        visit_mut::visit_path_mut(self, path);
        if path.to_token_stream().to_string().starts_with("core :: f32 :: consts") {
            let name = path.segments.last();
            *path = parse_quote!(lanes::consts::#name);
        }
        let first = &mut path.segments[0].ident;
        let wide = match &*first.to_string() {
            "f32" => "Float",
            // Lanes hold short integers in whole words.
            "u16" => "u32",
            "Option" => "Maybe",
            "ReadOnly" => "Table",
            _ => return,
        };
        *first = format_ident!("{wide}");
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if is_float_constant(expr) {
            return *expr = self.splat(expr);
        }
        match expr {
            Expr::If(it) => return *expr = branches::widen(self, it),
            Expr::Cast(syn::ExprCast { expr: from, ty, .. }) => {
                self.visit_expr_mut(from);
                return *expr = parse_quote!(Cast::<#ty>::cast(#from));
            }
            Expr::Closure(it) => {
                if let Expr::Block(body) = &mut *it.body {
                    branches::remove_returns(&mut body.block);
                }
                it.attrs = vec![parse_quote!(#[inline(always)])];
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
        match expr {
            Expr::Path(it) if it.path.is_ident("None") => *expr = parse_quote!(Maybe::NONE),
            Expr::Path(it) if it.path.is_ident("Some") => *expr = parse_quote!(Maybe::some),
            Expr::Binary(syn::ExprBinary { left, op, right, .. }) => {
                *expr = match op {
                    BinOp::Lt(_) => parse_quote!(Compare::below(#left, #right)),
                    BinOp::Le(_) => parse_quote!(Compare::at_most(#left, #right)),
                    BinOp::Gt(_) => parse_quote!(Compare::above(#left, #right)),
                    BinOp::Ge(_) => parse_quote!(Compare::at_least(#left, #right)),
                    BinOp::Eq(_) => parse_quote!(Equate::equals(#left, #right)),
                    BinOp::Ne(_) => parse_quote!((!Equate::equals(#left, #right))),
                    BinOp::And(_) => parse_quote!(Logic::and(#left, #[inline(always)] || #right)),
                    BinOp::Or(_) => parse_quote!(Logic::or(#left, #[inline(always)] || #right)),
                    _ => return,
                }
            }
            Expr::MethodCall(it) if RENAMED.contains(&&*it.method.to_string()) => {
                // A function's name would be called through a shim that is not always inlined.
                if let (true, Some(function @ Expr::Path(_))) =
                    (it.method == "map", it.args.first_mut())
                {
                    *function = parse_quote!(#[inline(always)] |it| #function(it));
                }
                it.method = format_ident!("{}_each", it.method);
            }
            Expr::Closure(_) => *expr = parse_quote!(lanes::inlined(#expr)),
            Expr::Struct(it) => {
                let name = it.path.segments.last().to_token_stream().to_string();
                let name = if name == "Self" { self.owner.clone() } else { name };
                for field in &mut it.fields {
                    if self
                        .varying_fields
                        .contains(&(name.clone(), field.member.to_token_stream().to_string()))
                    {
                        let value = &field.expr;
                        let wide =
                            if self.is_const { quote!(Uint::splat) } else { quote!(Into::into) };
                        (field.expr, field.colon_token) =
                            (parse_quote!(#wide(#value)), Some(Default::default()));
                    }
                }
            }
            _ => {}
        }
        // As a direct argument, a closure takes its parameters' types from the callee.
        let arguments = match expr {
            Expr::MethodCall(it) => &mut it.args,
            Expr::Call(it) if !is_inlined(&it.func) => &mut it.args,
            _ => return,
        };
        for argument in arguments {
            if let Expr::Call(call) = argument
                && is_inlined(&call.func)
            {
                *argument = call.args[0].clone();
            }
        }
    }
}

fn is_inlined(function: &Expr) -> bool {
    function.to_token_stream().to_string() == "lanes :: inlined"
}

/// Float literals, `f32`'s own constants, and arithmetic on those alone.
fn is_float_constant(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(it) => matches!(it.lit, Lit::Float(_)),
        Expr::Path(it) => it.path.segments[0].ident == "f32" && is_constant_name(&it.path),
        Expr::Paren(it) => is_float_constant(&it.expr),
        Expr::Unary(it) => is_float_constant(&it.expr),
        Expr::Binary(it) => is_float_constant(&it.left) && is_float_constant(&it.right),
        _ => false,
    }
}

fn is_constant_name(path: &syn::Path) -> bool {
    path.segments.last().is_some_and(|it| !it.ident.to_string().contains(char::is_lowercase))
}

/// Makes a float constant's expression scalar again, since traits' operators cannot run at compile time.
struct FirstLanes;

impl VisitMut for FirstLanes {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Path(it) if it.path.segments.len() == 1 => *expr = parse_quote!(#it.first()),
            Expr::Cast(_) => {}
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }
}
