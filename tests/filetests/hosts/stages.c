// A pass learns its level, its LTO phase and its own options, also if another plugin reads PW_RUN.
// RUN: plugin=%example(probe)
// RUN: export PW_RUN='start?=show-stage optimizer-last?=show-stage lto-last?=show-stage'
// RUN: shows() { clang -fpass-plugin=%plugin -fplugin=$plugin -fpass-plugin=$plugin -c %s -o %t.o "${@:2}" 2>&1 | uniq | diff - <(echo "$1"); }
// RUN: links() { clang -O3 -flto -fuse-ld=lld -Wl,--load-pass-plugin=$plugin %t.o -o %t 2>&1 | diff - <(echo "$1"); }
// RUN: shows 'Some(Os) Some(NoLto) [3, 4]' -Os -mllvm -probe-depth=3 -mllvm -probe-depth=4
// RUN: shows 'Some(O0) Some(ThinPreLink) []' -O0 -flto=thin
// RUN: shows 'Some(O2) Some(ThinPreLink) []' -O2 -flto=thin
// RUN: links 'Some(O3) Some(ThinPostLink) []'
// RUN: shows 'Some(O0) Some(FullPreLink) []' -O0 -flto
// RUN: shows 'Some(O1) Some(FullPreLink) []' -O1 -flto
// RUN: links 'Some(O3) Some(FullPostLink) []'

// RUN: not opt -load-pass-plugin=$plugin -probe-depth=deep -passes=show-stage %t.o -o /dev/null 2>&1 | FileCheck %s
// CHECK: option `-probe-depth`: cannot read `deep`
int main(void) { return 0; }
