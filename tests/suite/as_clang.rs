//! The wrapper does what clang does, on generated command lines.

use std::{collections::BTreeMap, fs};

use crate::support::*;

const FILES: [(&str, &str); 5] = [
    ("a.c", "int t[9];\nint main(int n, char **v) { while (n--) t[n] += n; return 0; }\n"),
    ("bad.c", "int f(void) { return missing; }\n"),
    ("h.h", "int f(void);\n"),
    ("a.rsp", "-O1 -DS='\"a\\\\n\"' # -DT\n"),
    ("a.cfg", "-O2 -fuse-ld=lld\n"),
];

/// A line has one choice from each row.
const CHOICES: [&[&str]; 6] = [
    &["", "", "-c", "-c", "-S", "-E", "-E -Wp,-P", "-E -dM", "-fsyntax-only", "--compile", "-r"],
    &["a.c", "a.c", "a.c", "a.c", "bad.c", "missing.c", "-x c-header h.h", "-x c - <a.c", ""],
    &["", "-O2", "-Os", "@a.rsp", "@<(cat a.rsp)", "--config=./a.cfg", "-Wall -Werror"],
    &["", "", "-fuse-ld=lld", "-fuse-ld=bfd", "-fuse-ld=none", "--ld-path=ld.lld -fuse-ld=lld"],
    &[
        "",
        "",
        "-fPIC",
        "-Xlinker -S",
        "-B.",
        "--target=thumbv7m-none-eabi -nostdlib",
        "-dumpmachine",
    ],
    &["", "-o out", "-oout", "-o missing/out"],
];

/// The status, both streams and each file, without the hashes of records, the build ID that covers them, and the names of temporary files.
fn outcome(compiler: &str, line: &str) -> BTreeMap<String, String> {
    let scratch = Scratch::new();
    FILES.iter().for_each(|(name, text)| _ = scratch.write(name, text));
    let script = format!(
        r#"mkdir tmp; status=0; TMPDIR=tmp {compiler} {line} >stdout 2>stderr || status=$?
        echo $status >status; rm -rf store; rmdir tmp
        sed -Ei 's/-[0-9a-f]{{6}}\.o/.o/g' stderr
        for file in *; do
          case $(head -c 4 "$file" | tr -d '\0') in
            ?ELF) llvm-objdump -s -r "$file" | sed '/section .comment/,$d; /section .note.gnu.build-id/,/^Contents/{{/^ /d}}' >dump; mv dump "$file" ;;
            CPCH) echo header >"$file" ;;
            *) sed -i '/\.ident.*passwright/d' "$file" ;;
          esac
        done"#
    );
    scratch.shell(&script).ok();
    let files = fs::read_dir(scratch.path("")).unwrap().map(Result::unwrap);
    let text = |path| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    files.map(|file| (file.file_name().display().to_string(), text(file.path()))).collect()
}

#[test]
fn generated_lines_give_the_same_status_output_and_files() {
    for seed in seeds().take(number("PW_LINES", 40)) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut parts = CHOICES.map(|row| *rng.choice(row).unwrap());
        rng.shuffle(&mut parts);
        let line = parts.join(" ");
        assert_eq!(outcome("passwright-cc", &line), outcome("clang", &line), "seed {seed}: {line}");
    }
}

#[test]
fn each_way_into_lto_runs_the_passes() {
    let scratch = Scratch::new();
    scratch.write("a.c", FILES[0].1);
    scratch.write("lto.cfg", "-flto");
    scratch.shell("passwright-cc -O1 -flto -c a.c; llvm-ar rc liba.a a.o").ok();
    for line in ["-flto -Wl,a.o", "--config=./lto.cfg a.c", "-L. -la", "--ld-path=ld.lld a.o"] {
        let run = "'--pw-run=lto-last=pw-report<facts;json=f.json>'";
        scratch.shell(&format!("passwright-cc -O1 {run} {line}; ./a.out; rm f.json")).ok();
    }
}
