; A report's path can hold the characters at which LLVM splits pipeline text.
; RUN: mkdir %t; cd %t
; RUN: %opt -disable-output %s '-passes=pw-report<facts;json=a%2Cb%281%29%3B%252C 100%.json>'
; RUN: grep -F '[]' 'a,b(1);%2C 100%.json'

; RUN: not %opt -disable-output %s '-passes=pw-report<facts;json=a,b.json>' 2>&1 | FileCheck %s
; RUN: not env 'PW_RUN=start=pw-report<facts;json=a,b.json>' %opt -O1 -disable-output %s 2>&1 | FileCheck %s
; RUN: not env 'PW_RUN=start=pw-report<facts;json=a(1).json>' %opt -O1 -disable-output %s 2>&1 | FileCheck %s
; CHECK: error: {{.*}} in a parameter write them as `%2C`, `%28` and `%29`

define void @f() {
  ret void
}
