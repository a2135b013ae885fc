//! Compilers and linkers.

use crate::diagnose::Category::*;
use crate::diagnose::rule::{Rank::*, Rule, Shape::*, rule};

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    rule(Cause, Link, "ndefined reference|ndefined symbol|unresolved external", r"(undefined reference( to symbol| to|:)|(error|ERROR): undefined symbol:|[Uu]ndefined symbol|unresolved external symbol) (?<undefined>.+)",
        "ld: error: undefined symbol: mesh_init()").shaped(Compiler),
    rule(Cause, Link, "Undefined symbols for", r"^Undefined symbols for architecture",
        "Undefined symbols for architecture arm64:").shaped(Heading),
    // The illumos linker prints a table.
    rule(Cause, Link, "in file", r"^\s*symbol\s+in file$",
        " symbol  \t\t\t    in file").shaped(Heading),
    rule(Cause, Link, "multiple definition|duplicate symbol", r"(multiple definition of|duplicate symbol:?) (?<duplicate>[^;]+)",
        "ld: error: duplicate symbol: verbose").shaped(Compiler),
    rule(Cause, Link, "find -l|find library|library not found", r"(cannot find|unable to find library|library not found for) (?<key>-l[^ :]+)",
        "ld: error: unable to find library -lintl"),
    rule(Cause, Link, "ld: |lld: |gold: |bfd: |mold: |LNK|relocation ", r"\b(ld|lld|gold|bfd|mold): (error: |fatal|cannot |.*(can not be used|DSO missing|final link failed|file not recognized))|error LNK\d+|relocation truncated to fit",
        "ld: error: relocation R_X86_64_32 cannot be used against local symbol; recompile with -fPIC").shaped(Compiler),
    rule(Cause, Dependency, "file not found|No such file or directory", r"fatal error(: | C1083: .*?: )(?<header>[^ :]+)(:| file not found)",
        "io.c:3:10: fatal error: 'png.h' file not found").shaped(Compiler),
    // GHC and gfortran put the message below the place.
    rule(Cause, Compile, ".hs:|.lhs:|.hsc:", r"\.l?hsc?:[\d(),:-]+: error:?( \[.*\])?$",
        "src/Io.hs:12:5: error: [GHC-88464]").shaped(Heading),
    // gcc and clang word these differently.
    rule(Cause, Compile, "undeclared identifier|unknown type name|no template named", r"error: (use of undeclared identifier|unknown type name|no template named) (?<unknown>[^ ;]+)($|;)",
        "io.c:31:5: error: unknown type name 'uint32_t'").shaped(Compiler),
    rule(Cause, Compile, " undeclared| was not declared| does not name a| has not been declared", r"error: (?<unknown>\S+) (undeclared|was not declared in this scope|does not name a type|has not been declared)",
        "io.cc:31:5: error: ‘uint32_t’ does not name a type").shaped(Compiler),
    rule(Cause, Compile, " named '", r"error: no (member|type|template) named (?<member>\S+) in (namespace )?'(const |struct |union )*(?<owner>[\w:]+)'",
        "io.c:9:7: error: no member named 'channels' in 'struct AVFrame'").shaped(Compiler),
    rule(Cause, Compile, "has no member named", r"error: \W+(const |struct |union |class )*(?<owner>[\w:]+)[^\w <]+( \{aka [^<]*\})? has no member named (?<member>[^ ;]+)",
        "io.c:9:7: error: ‘AVFrame’ {aka ‘struct AVFrame’} has no member named ‘channels’").shaped(Compiler),
    rule(Cause, Compile, "is not a member of| in namespace ", r"error: (?<member>\S+) (is not a member of|in namespace) \W+(?<owner>[\w:]+)[^\w <]+($| )",
        "io.cc:9:7: error: ‘unique_ptr’ is not a member of ‘std’").shaped(Compiler),
    rule(Cause, Compile, "implicit declaration of|call to undeclared", r"error: (implicit declaration of|call to undeclared)( library)? function (?<unknown>[^ ;]+)",
        "io.c:8:5: error: call to undeclared function 'strlcpy'; ISO C99 and later do not support implicit function declarations").shaped(Compiler),
    rule(Cause, Compile, ".pyx:|.pxd:|.pxi:", r"^\S+\.p(yx|xd|xi):\d+:\d+: (?<key>.*)",
        "demo/_core.pyx:44:21: undeclared name not builtin: long").shaped(Aftermath),
    rule(Cause, Link, "link: ", r"^link: .*(invalid reference|duplicated definition|relocation target)",
        "link: example.org/demo: invalid reference to syscall.recvmsg"),
    // gcc, clang, javac, swiftc, mypy, assemblers and many more
    rule(Cause, Compile, "error:|Error:", r"\S:\d+([:.]\d+)?(-[\d.]+)?: ?(fatal |Fatal )?[Ee]rror: ",
        "io.c:31:5: error: expected ';' after expression").shaped(Compiler),
    // MSVC, clang-cl, C#, TypeScript and Free Pascal
    rule(Cause, Compile, "): error|) : error|): fatal error|) : fatal error|) Error: |) Fatal: | - error TS", r"(\(\d+(,\d+)*\) ?:? (fatal )?(error|Error|Fatal)| - error) ?(?<key>\w*: .*)",
        "io.cpp(31,5): error C2065: 'count': undeclared identifier").shaped(Compiler),
    rule(Cause, Compile, ": error: |: fatal error: ", r"^\s*(\S*[/-])?(cc|c\+\+|gcc|g\+\+|clang|clang\+\+|cc1|cc1plus|gfortran|f951|lto1|<command.line>|<inline asm>|<unknown>)[\w.-]*: (fatal )?error: ",
        "cc: error: unsupported option '-mfpmath=sse' for target 'aarch64'"),
    rule(Cause, Compile, "error[E", r"^\s*error\[E\d+\]: ",
        "error[E0425]: cannot find value `count` in this scope").shaped(Compiler).fatal(),
    rule(Cause, Compile, ".go:", r"^\s*\S+\.go:\d+:\d+: (?<key>.*)",
        "./io.go:14:2: undefined: syscall.Dup3"),
    // Maven's and sbt's compilers, and Kotlin
    rule(Cause, Compile, "[ERROR] |[error] |e: ", r"^(\[(ERROR|error)\]|e:) \S+\.(java|scala|kt|groovy):? ?[\[(]?\d+[\d,: ]*[\])]?:? (?<key>.*)",
        "[ERROR] /src/Io.java:[14,9] cannot find symbol").shaped(Titled),
    // gfortran and OCaml put the place above.
    rule(Cause, Compile, " at (1)|Error: Unbound|Error: This |Error: The ", r"^(Fatal )?Error: (.* at \(1\)|Unbound |This (expression|pattern|function)|The (implementation|files))",
        "Error: Type mismatch in argument 'n' at (1); passed REAL(8) to INTEGER(4)").shaped(Aftermath),
];
