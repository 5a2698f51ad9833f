//! The store, and what a report does with a record that it cannot trust.

use std::fs;

use passwright_binary::{
    Input, Store,
    map::{Basis, LoopDetail},
};

use crate::{harness::assert_has, support::*};

fn built() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "#include <passwright.h>\nvolatile int v; int main(void) { PW_STMT(mark, 7) v = 1; }",
    );
    scratch.write("b.c", "int other(void) { return 2; }");
    scratch.shell("passwright-cc -O1 a.c -o a; passwright-cc -O1 -c b.c").ok();
    scratch
}

#[test]
fn a_bad_record_gives_one_error_and_no_report() {
    let scratch = built();
    let id = *Input::read(&scratch.path("a")).unwrap().records.first().unwrap();
    let path = Store::at(scratch.path("store")).path(id);
    let whole = fs::read(&path).unwrap();
    let changed =
        |at: usize, bytes: &[u8]| [&whole[..at], bytes, &whole[at + bytes.len()..]].concat();
    let mut cases = vec![
        (whole[..10].to_vec(), "it is cut short"),
        (whole[..whole.len() - 9].to_vec(), "it is cut short"),
        (changed(0, b"X"), "it does not begin as a record does"),
        (changed(8, &[2]), "has format 2, so it needs a later passwright"),
        (changed(12, &[0xff; 8]), "it claims a size of 18446744073709551615 bytes"),
        (changed(15, &[0x70]), "it is cut short"),
    ];
    let mut rng = fastrand::Rng::with_seed(0);
    let places = std::iter::repeat_with(|| rng.usize(40..whole.len()));
    cases.extend(places.take(8).map(|at| (changed(at, &[!whole[at]]), "is damaged")));
    for (bytes, message) in cases {
        fs::write(&path, bytes).unwrap();
        let said = scratch.shell("passwright report facts a --json=f.json").fails();
        assert!(said.contains(message) && said.lines().count() == 1, "{said}");
        assert!(!scratch.path("f.json").exists());
    }
    fs::remove_file(&path).unwrap();
    assert_has(scratch.shell("passwright report survival a").fails(), "is missing");
    scratch.shell("passwright-cc -O1 a.c -o a; passwright report facts a | grep 'mark = 7'").ok();
}

#[test]
fn other_files_are_refused_by_name() {
    let scratch = built();
    let refusal =
        |prepare: &str| scratch.shell(&format!("{prepare}; passwright report facts x")).fails();
    assert_has(refusal("true"), "cannot read `x`");
    assert_has(refusal("touch x"), "names no record");
    assert_has(refusal("clang b.c -c -o x"), "names no record");
    assert_has(refusal("head -c 200 a >x"), "is damaged");
    assert_has(refusal("cp a.c x"), "no ELF file, archive or valid IR");
}

#[test]
fn records_are_copied_and_pruned_only_when_asked() {
    let scratch = built();
    let said = |script: &str| scratch.shell(script).ok().stdout;
    assert_has(said("passwright doctor"), "4 records");
    assert_has(said("passwright copy a other"), "Copied 2 records");
    assert_has(said("passwright clean --older-than 1d"), "Removed 0 of 4");
    assert_has(said("passwright clean --all --dry-run"), "Would remove 4 of 4");
    assert_has(
        said("passwright clean --keep a; passwright extract a --unoptimized -o a.ll; cat a.ll"),
        "alloca",
    );
    assert_has(said("touch store/mine; passwright clean --all; ls store"), "Removed 2 of 2");
    assert!(scratch.path("store/mine").exists());
    assert_has(said("PW_STORE=other passwright report facts a"), "mark = 7");
}

#[test]
fn records_of_format_1_open() {
    let store = Store::at(format!("{ROOT}/tests/fixtures/records-1"));
    let scratch = Scratch::new();
    let last = store
        .entries()
        .unwrap()
        .into_iter()
        .find(|entry| !store.get(entry.id).unwrap().is_source)
        .unwrap();
    let record = store.get(last.id).unwrap();
    assert_eq!((&*record.file, record.llvm, record.earlier.len()), ("a.c", 17, 1));
    assert_eq!(record.code_map().unwrap().unwrap().functions[0].loops[0].bound, Ok(6));
    let detailed = record.detailed_map().unwrap().unwrap();
    assert_eq!(detailed.details[0], [LoopDetail { basis: Some(Basis::Claim), inner: None }]);
    // What is written today begins with the same bytes, which is all that the first release reads.
    let mut again = record.clone();
    again.set_code_map(&detailed.map);
    assert_eq!(again.map, record.map);
    again.set_detailed_map(&detailed);
    assert!(again.map.starts_with(&record.map));
    assert_eq!(again.detailed_map().unwrap().unwrap(), detailed);
    again.map.pop();
    assert!(again.detailed_map().is_err());
    scratch.write("a.s", format!(".ident \"{}\"\n", last.id.to_comment()));
    let script = "clang -c a.s; passwright report facts a.o; passwright report survival a.o; passwright extract --unoptimized a.o -o a.bc";
    let said = scratch.shell(script).env("PW_STORE", store.folder()).ok().stdout;
    assert_has(said, "a.c: loop 1 of 'f': bound = 6");
}

#[test]
fn the_store_and_reports_have_the_right_permissions() {
    let script = "umask 022; PW_STORE= XDG_DATA_HOME=$PWD/data passwright-cc -c b.c
        mkdir -m 2770 shared; PW_STORE=shared passwright-cc -c b.c
        touch f.json; chmod 640 f.json; passwright report facts a --json=f.json
        stat -c %a data/passwright/store shared/??/ shared/??/* f.json | uniq";
    assert_eq!(built().shell(script).ok().stdout, "700\n2770\n660\n640\n");
}

#[test]
fn leftovers_and_maps_are_cleaned() {
    let script = "set -- store/??/*; touch $1.map $2.map ${1%/*}/.tmpabcdef; rm $2
        passwright doctor; passwright clean --all; test -z \"$(find store -mindepth 2)\"";
    assert_has(built().shell(script).ok().stdout, "3 records and 2 leftover files");
}

#[test]
fn nested_archives_and_compressed_comments_are_read() {
    let script = "passwright-cc -O1 -c a.c; ar rc inner.a a.o; ar rcT gnu.a b.o inner.a
        llvm-ar rcT llvm.a b.o inner.a
        llvm-objcopy --rename-section .comment=.debug_x a.o x.o
        llvm-objcopy --compress-debug-sections=zlib x.o
        llvm-objcopy --rename-section .debug_x=.comment x.o
        for file in gnu.a llvm.a x.o; do passwright report facts $file | grep 'mark = 7'; done";
    built().shell(script).ok();
}
