; LLVM's tools see each Rust pass and analysis under its own name.
; RUN: probe() { opt -load-pass-plugin=%example(probe) -disable-output %s "$@" 2>&1; }

; RUN: probe -passes=greet,doubling -print-after=doubling | FileCheck %s --check-prefix=AFTER
; AFTER-NOT: IR Dump After greet
; AFTER: IR Dump After doubling on f
; AFTER: %y = shl i32 %x, 1

; RUN: probe -passes=greet,doubling -print-changed | FileCheck %s --check-prefix=CHANGED
; CHANGED: IR Dump After greet on f omitted because no change
; CHANGED: IR Dump After doubling on f ***

; RUN: probe -passes='greet,doubling,require<size>' -time-passes | FileCheck %s --check-prefix=TIME
; TIME-DAG: %) greet
; TIME-DAG: %) doubling
; TIME-DAG: %) size

; RUN: probe -passes=greet,doubling -time-trace -time-trace-granularity=0 -time-trace-file=%t.json
; RUN: grep '"name":"greet"' %t.json; grep '"name":"doubling"' %t.json

; RUN: probe -passes='greet<word=required>,doubling' -opt-bisect-limit=0 | FileCheck %s --check-prefix=BISECT
; BISECT: required f
; BISECT: BISECT: NOT running pass (1) doubling on f

; RUN: probe -passes='function(print<size>,require<size>,doubling,require<size>,invalidate<size>)' \
; RUN:   -debug-pass-manager | FileCheck %s --check-prefix=DEBUG
; DEBUG:      Running pass: print<size> on f
; DEBUG-NEXT: Running analysis: size on f
; DEBUG-NEXT: Analysis 'size' for function 'f':
; DEBUG:      Running pass: require<size> on f
; DEBUG-NEXT: Running pass: doubling on f
; DEBUG-NEXT: Invalidating analysis: size on f
; DEBUG-NEXT: Running pass: require<size> on f
; DEBUG-NEXT: Running analysis: size on f
; DEBUG-NEXT: Running pass: invalidate<size> on f
; DEBUG-NEXT: Invalidating analysis: size on f

; RUN: printed=$(probe -disable-verify -print-pipeline-passes \
; RUN:   -passes='greet<word=a;times=2>,each-scc,each-loop,loop-mssa(each-loop),each-function<release>')
; RUN: echo "$printed" | FileCheck %s --check-prefix=PIPELINE
; RUN: [ "$(probe -disable-verify -print-pipeline-passes "-passes=$printed")" = "$printed" ]
; PIPELINE: function(greet<word=a;times=2>),cgscc(each-scc),function(loop(each-loop)),function(loop-mssa(each-loop)),each-function<release>

; RUN: probe -passes=doubling -pass-remarks-output=%t.yaml; FileCheck %s --check-prefix=YAML <%t.yaml
; YAML:      --- !Passed
; YAML-NEXT: Pass: doubling
; YAML-NEXT: Name: Shifted
; YAML-NEXT: Function: f

; RUN: probe -passes='each-function<print>' | FileCheck %s --check-prefix=BETWEEN
; BETWEEN: IR after require<memoryssa> on f
; BETWEEN: define i32 @f
; BETWEEN: IR after require<scalar-evolution> on f

define i32 @f(i32 %x) {
  %y = mul i32 %x, 2
  ret i32 %y
}
