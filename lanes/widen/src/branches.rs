//! Branches. A lane cannot leave early or skip a statement, so control flow becomes data flow.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::visit_mut::VisitMut;
use syn::{BinOp, Block, Expr, ExprIf, Local, Pat, Stmt, parse_quote};

use crate::expressions::Widener;

/// Calls that cost less than a mispredicted branch around them.
const CHEAP_CALLS: [&str; 13] = [
    "abs", "default", "dot", "end", "flip", "max", "min", "mix", "new", "opaque", "saturate",
    "splat", "varying",
];

/// Turns each early way out of a function's `block` into an `if`, whose other branch is the rest.
pub fn remove_returns(block: &mut Block) {
    let Some(at) = block.stmts.iter().position(leaves) else { return };
    let mut rest = Block { stmts: block.stmts.split_off(at + 1), ..*block };
    remove_returns(&mut rest);
    let tail = |mut block: Block| {
        remove_returns(&mut block);
        block
    };
    let value = match block.stmts.pop().expect("it was found") {
        Stmt::Expr(Expr::Return(it), _) => it.expr.map_or(parse_quote!(()), |it| *it),
        Stmt::Expr(Expr::If(ExprIf { cond, then_branch, else_branch: None, .. }), _) => {
            let yes = tail(then_branch);
            parse_quote!(if #cond #yes else #rest)
        }
        Stmt::Local(Local { pat, init: Some(init), .. }) => match (*init.expr, init.diverge) {
            (Expr::Try(syn::ExprTry { expr, .. }), None) => {
                parse_quote!(if let Some(#pat) = #expr #rest else { None })
            }
            (value, Some((_, otherwise))) => {
                let no = tail(parse_quote!(#otherwise));
                parse_quote!(if let #pat = #value #rest else #no)
            }
            _ => unreachable!("`leaves` allows no other"),
        },
        _ => unreachable!("`leaves` allows no other"),
    };
    block.stmts.push(Stmt::Expr(value, None));
}

fn leaves(statement: &Stmt) -> bool {
    match statement {
        Stmt::Expr(Expr::Return(_), _) => true,
        Stmt::Expr(Expr::If(ExprIf { then_branch, else_branch: None, .. }), _) => {
            matches!(then_branch.stmts.last(), Some(Stmt::Expr(Expr::Return(_), _)))
        }
        Stmt::Local(Local { init: Some(it), .. }) => {
            it.diverge.is_some() || matches!(*it.expr, Expr::Try(_))
        }
        _ => false,
    }
}

pub fn widen(widener: &mut Widener, it: &mut ExprIf) -> Expr {
    let (yes, mut no) =
        (it.then_branch.clone(), it.else_branch.take().map_or(parse_quote!({}), |it| *it.1));
    let mut yes: Expr = parse_quote!(#yes);
    let (of_yes, of_no) = (Effects::of(&yes), Effects::of(&no));
    widener.visit_expr_mut(&mut yes);
    widener.visit_expr_mut(&mut no);
    let condition = &mut *it.cond;
    if let Expr::Let(it) = condition {
        widener.visit_expr_mut(&mut it.expr);
    } else {
        widener.visit_expr_mut(condition);
    }
    if of_yes.jumps || of_no.jumps {
        return parse_quote!(if #condition #yes else #no);
    }

    let (test, is_taken) = match condition {
        Expr::Let(syn::ExprLet { pat, expr, .. }) => {
            (quote!(let (__if, __some) = lanes::Split::split(#expr);), quote!(let #pat = __some))
        }
        _ => (quote!(let __if = #condition;), quote!(Condition::any(__if))),
    };
    let is_yes_eager = of_yes.is_cheap() && !matches!(condition, Expr::Let(_));
    let (yes, no) = (of_yes.masked(quote!(__if), yes), of_no.masked(quote!(!__if), no));
    let value = match (is_yes_eager, of_no.is_cheap()) {
        (true, true) => quote!(Choose::choose(__if, #yes, #no)),
        (true, false) => quote! {
            let __yes = #yes;
            if Condition::all(__if) { __yes } else { Choose::choose(__if, __yes, #no) }
        },
        (false, true) => quote!(if #is_taken { Choose::choose(__if, #yes, #no) } else #no),
        (false, false) => quote! {
            let __yes = if #is_taken { Some(#yes) } else { None };
            Choose::merge(__if, __yes, if Condition::all(__if) { None } else { Some(#no) })
        },
    };
    parse_quote!({ #test #value })
}

/// What a branch does besides giving its value.
#[derive(Default)]
struct Effects {
    /// The places outside it that it assigns to.
    assigned: Vec<Expr>,
    /// Its own variables that are in scope, as it is read.
    declared: Vec<String>,
    is_costly: bool,
    /// It keeps its `if` then, so its condition must be uniform.
    jumps: bool,
}

impl Effects {
    fn of(branch: &Expr) -> Self {
        let mut it = Self::default();
        it.visit_expr(branch);

        it
    }

    fn is_cheap(&self) -> bool {
        self.assigned.is_empty() && !self.is_costly
    }

    /// Gives the lanes that do not take the branch their old values back.
    fn masked(&self, mask: TokenStream, branch: Expr) -> TokenStream {
        self.assigned.iter().fold(quote!({ #branch }), |branch, place| {
            quote!({
                let __old = #place;
                let __value = #branch;
                #place = Choose::choose(#mask, #place, __old);
                __value
            })
        })
    }

    fn assign(&mut self, place: &Expr) {
        if let Expr::Tuple(it) = place {
            return it.elems.iter().for_each(|it| self.assign(it));
        }
        let words = place.to_token_stream().to_string();
        let variable = words.split(' ').find(|it| *it != "*").unwrap_or_default();
        let is_known = self.assigned.iter().any(|it| it.to_token_stream().to_string() == words);
        if !is_known && !self.declared.iter().any(|it| it == variable) {
            self.assigned.push(place.clone());
        }
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.declared.len();
        visit(self);
        self.declared.truncate(outer);
    }
}

impl Visit<'_> for Effects {
    fn visit_pat(&mut self, pattern: &Pat) {
        if let Pat::Ident(it) = pattern {
            self.declared.push(it.ident.to_string());
        }
        visit::visit_pat(self, pattern);
    }

    fn visit_block(&mut self, block: &Block) {
        self.scoped(|it| visit::visit_block(it, block));
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.scoped(|it| visit::visit_arm(it, arm));
    }

    fn visit_local(&mut self, local: &Local) {
        local.init.iter().for_each(|it| self.visit_local_init(it));
        self.visit_pat(&local.pat);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        let jumped = self.jumps;
        let is_costly = |name: &syn::Ident| !CHEAP_CALLS.contains(&&*name.to_string());
        match expr {
            Expr::Assign(it) => self.assign(&it.left),
            Expr::Binary(it) if is_assignment(it.op) => self.assign(&it.left),
            Expr::Binary(it) => self.is_costly |= matches!(it.op, BinOp::Div(_)),
            Expr::MethodCall(it) => self.is_costly |= is_costly(&it.method),
            Expr::Call(it) => {
                self.is_costly |= !matches!(&*it.func, Expr::Path(it) if it.path.segments.last().is_some_and(|it| !is_costly(&it.ident)));
            }
            Expr::Index(_) => self.is_costly = true,
            Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) | Expr::Try(_) => {
                self.jumps = true
            }
            Expr::Closure(_) => self.is_costly = true,
            _ => {}
        }
        match expr {
            // What it declares lasts through its `if`.
            Expr::Let(_) => visit::visit_expr(self, expr),
            _ => self.scoped(|it| visit::visit_expr(it, expr)),
        }
        if let Expr::Closure(_) = expr {
            self.jumps = jumped;
        }
    }
}

fn is_assignment(operator: BinOp) -> bool {
    let text = operator.to_token_stream().to_string();
    text.ends_with('=') && !["==", "!=", "<=", ">="].contains(&&*text)
}

#[test]
fn a_branch_is_masked_for_what_it_assigns_outside_itself() {
    let assigned = |branch: Expr| {
        let effects = Effects::of(&branch);
        assert!(!effects.jumps);
        Vec::from_iter(effects.assigned.iter().map(|it| it.to_token_stream().to_string()))
    };
    assert_eq!(
        assigned(parse_quote!({
            let mut x = 0.0;
            x += 1.0;
            y.z = x;
        })),
        ["y . z"]
    );
    assert_eq!(
        assigned(parse_quote!({
            x = 1.0;
            let x = 2.0;
        })),
        ["x"]
    );
    assert_eq!(
        assigned(parse_quote!({
            if let Some(x) = y {
                let z = x;
            }
            (x, z) = y;
        })),
        ["x", "z"]
    );
    assert_eq!(
        assigned(parse_quote!(all.for_each(|mut it| {
            it += 1.0;
            sum += it;
            return;
        }))),
        ["sum"]
    );
}
