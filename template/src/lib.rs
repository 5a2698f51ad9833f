//! A plugin to copy. After `cargo build`:
//!
//! ```text
//! opt -load-pass-plugin=target/debug/libmy_plugin.so -passes=hello -disable-output input.ll
//! clang -fpass-plugin=target/debug/libmy_plugin.so -c input.c
//! ```

use passwright::prelude::*;

/// Prints the name of each defined function.
fn hello(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    eprintln!("{}", f.name());
    Ok(())
}

passwright::plugin!("my-plugin", |r| {
    r.function_pass("hello", || hello).at(Point::Start);
});

#[cfg(test)]
mod tests {
    use passwright::testing::TestModule;

    #[test]
    fn hello_changes_nothing() -> passwright::Result<()> {
        let mut module = TestModule::parse(super::PLUGIN, "define void @f() { ret void }")?;
        let changed = module.run("hello")?;
        assert!(!changed && module.to_string().contains("@f"));
        Ok(())
    }
}
