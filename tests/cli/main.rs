//! The program, run as its users run it.

mod info;
mod sandbox;
mod trace;
