//! Errors of tools that have no rule, by their wording alone.

use crate::diagnose::Category::*;
use crate::diagnose::rule::{Rank::*, Rule, Shape::*, rule};

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    // Commands, counts of nothing, and stack frames mention trouble without reporting any.
    rule(Noise, Other, " -o | -c |libtool: ", r"^\s*(libtool: (compile|link|install)|(\S*[/-])?(cc|c\+\+|gcc|g\+\+|clang|clang\+\+|sh|bash|install|rustc|ccache)[\d.-]* )",
        "cc -O2 -DMSG='cannot open' -c io.c -o io.o"),
    rule(Noise, Other, " 0|0 error|0 fail|o errors", r"(?i)^[^1-9]*\b(0|no) (errors?|fail(ed|ures?))\b|(failures|failed|errors)[:=] ?0\b[^1-9]*$|\bfailed:? 0,|Failures: 0, Errors: 0|\b0 (failures|failed)\b.*\b0 (errors|ignored)",
        "Tests run: 12, Failures: 0, Errors: 0, Skipped: 1"),
    rule(Noise, Other, "  at |\tat |  File \"|raise |from /", r#"^\s+(at \S|File "|raise |from /)"#,
        "    raise error(\"cannot open\")"),
    // Nix opens an evaluation's trace so; the cause is the trace's last row.
    rule(Summary, Other, "error:", r"^\s*error:$",
        "error:").shaped(Aftermath),
    rule(Error, Other, "error: |error[", r"^\s*error(\[\S+\])?: ",
        "error: attribute 'foo' missing").shaped(Compiler),
    rule(Error, Other, "rror|RROR|ERR!|atal|ATAL|E: ", r"(^|[\s:\[*])(?i:error|fatal)( \w*\d+)?( ?:|\]|!)|^\W*(ERROR|FATAL|[Ee]rror|npm ERR!|E:)\s+\S|^\s+\d+:\d+\s+error\s|\sERROR$",
        "gen-tables: error: no input files"),
    rule(Error, Other, "FAIL|✖|✗|❌|⨯|✘", r"\bFAIL(ED|URE)?\b|✖|✗|❌|⨯|✘",
        "reads an empty file ... FAILED"),
    rule(Error, Script, " line ", r"^\S.* at \S+ line \d+(, .*)?\.$",
        "No usable compiler at Makefile.PL line 20."),
    rule(Error, Other, "0: |1: |2: |3: |4: |5: |6: |7: |8: |9: ", r"^(\w+: )?[^\s:]+\.[a-zA-Z]\w*:\d+(:\d+)?: (?:[^ IiWwr]|i[^n]|I[^n]|in[^ ]|r[^e])",
        "src/io.erl:91: variable 'Size' is unbound"),
    rule(Hint, Script, "sed: |awk: |grep: |tar: |usage: |Usage: ", r"^(g?(sed|awk|grep|tar)|[Uu]sage): ",
        r#"sed: 1: "cut.sed": command c expects \ followed by text"#),
    rule(Hint, Other, "ailed|ailure|ailing|annot |an't |ould not|id not find|ouldn't|nable to|not found|o such |enied|issing|nvalid|nknown|nrecogni|nsupported|not supported|imed out|xception|bort|error|Error|xpected|not exist|not installed|ndefined|llegal|efused|equired|ismatch|too old",
        r"(?i)(^|[\s(\[])(fail(ed|ures?|ing)|cannot|can't|could ?n[o']t|did not find|unable to|not (found|supported|exist|installed)|no such|denied|missing|invalid|unknown|unrecogni[sz]ed|unsupported|timed out|exception|abort(ed|ing)|errors?|(un)?expected|undefined|illegal|refused|(is|are) required|mismatch|too old)([\s:,!)\]]|\.?$|\. )",
        "gen-tables: cannot open tables.def"),
];
