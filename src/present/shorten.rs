//! Fits an error into a line, keeping what tells it from other errors.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::sanitize::clip;

/// A quotation, with any punctuation after it, or else a word.
static PIECE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"'[^']*'\S*|"[^"]*"\S*|‘[^’]*’\S*|`[^`']*[`']\S*|\S+"#)
        .expect("the pattern is valid")
});

/// What can go without leaving a gap, in the order in which it goes, with what stands in its place.
static REDUCTIONS: LazyLock<[(Regex, &str); 10]> = LazyLock::new(|| {
    [
        // The folders of the error's place, and of a path from the root or the work folder.
        (
            r#"^[\w.+${}/-]*/([^/ ]+:\d)|(^|[ '"(])(?:\$\{WRKDIR\}|\.\.?)?/[\w.+@/-]*/"#,
            "$1$2",
        ),
        // What a type stands for, and clang's explanation of an undeclared function.
        (
            r" \(aka '[^']*'\)|; ISO C99 and later do not support [a-z ]*[a-z]",
            "",
        ),
        (r"\[-Werror,-W", "[-W"),
        (r" due to requirement ", ": "),
        (r"std::__1::", "std::"),
        // All of a URL but its file, and the outer folders of a relative path.
        (
            r#"(\w+://[^/ ]+/)(?:[^ ]+/)?([^/ '"][^/ ]*)|(?:[\w.+-]+/){2,}([\w.+-]+/[\w.+-]+)"#,
            "$2$3",
        ),
        // A C++ function's parameters, and a template's arguments if they are long.
        (r"(::[\w~]+)\((?:[^()]|\([^()]*\))+\)", "$1()"),
        (
            r"(\w)<(?:[^<>']|<(?:[^<>']|<(?:[^<>']|<[^<>']*>)*>)*>){16,}>",
            "$1<>",
        ),
        // A symbol's return type, and all but its innermost namespace.
        (r"(symbol: )(?:[\w:<>&*]+ )+([\w:]+::)", "$1$2"),
        (r"\b(?:\w+::)+(\w+(?:<>)?::)", "$1"),
    ]
    .map(|(pattern, replacement)| {
        (
            Regex::new(pattern).expect("the pattern is valid"),
            replacement,
        )
    })
});
/// So many of those are always made together, since what they remove is of no use in a short line.
const FIRST_REDUCTIONS: usize = 4;

/// Returns at most `limit` characters of an error, with at most one gap. The folders of its paths
/// and the compiler's asides go first, and then the run of words that says the least.
pub fn shortened(error: &str, limit: usize) -> String {
    let fits = |text: &str| text.chars().count() <= limit;
    if fits(error) {
        return error.to_owned();
    }
    // A very long row was cut at its end when it was read, and that must not be a second gap.
    let cut_word = error
        .strip_suffix('…')
        .and_then(|start| start.rsplit_once(' '));
    let mut error = cut_word
        .map_or(error, |(start, _)| start)
        .trim_end_matches('…')
        .to_owned();
    for (done, (pattern, replacement)) in (1..).zip(&*REDUCTIONS) {
        error = pattern.replace_all(&error, *replacement).into_owned();
        if done >= FIRST_REDUCTIONS && fits(&error) {
            return error;
        }
    }
    let pieces: Vec<_> = PIECE
        .find_iter(&error)
        .map(|piece| piece.as_str())
        .collect();
    let message = pieces
        .iter()
        .position(|piece| piece.ends_with("rror:"))
        .map_or(0, |label| label + 1);
    let subject = subject_of(&pieces, message);
    let worth = |at: usize| match subject {
        Some(subject) if at == subject => 1000,
        _ if at == message => 50,
        _ if pieces[at].starts_with("[-W") => 15,
        Some(subject) if (message..subject).contains(&at) => 10,
        _ if is_name(pieces[at]) => 5,
        _ => 1,
    };
    let cut_from = |start: usize| {
        let with_gap = |end: usize| {
            (
                end,
                format!("{}… {}", pieces[..start].join(" "), pieces[end..].join(" "))
                    .trim_end()
                    .to_owned(),
            )
        };
        let (end, text) = (start + 1..=pieces.len())
            .map(with_gap)
            .find(|(_, text)| fits(text))?;
        Some(((start..end).map(worth).sum::<u32>(), text))
    };
    let best = (0..pieces.len())
        .rev()
        .filter_map(cut_from)
        .min_by_key(|(lost, _)| *lost);
    match best.filter(|(lost, _)| *lost < 1000) {
        Some((_, text)) => text,
        None => up_to_subject(&pieces[..subject.map_or(pieces.len(), |at| at + 1)], limit),
    }
}

/// Returns the index of the piece that the error is about. That is the name after a word such as
/// "symbol", or else the first quotation, or else the first name. `message` is the index after the
/// label.
fn subject_of(pieces: &[&str], message: usize) -> Option<usize> {
    // A first piece that ends in a colon is the program or the place.
    let names = || {
        (message..pieces.len())
            .filter(|at| is_name(pieces[*at]) && (*at > 0 || !pieces[0].ends_with(':')))
    };
    names()
        .find(|at| {
            *at > 0
                && ["symbol", "symbol:", "(missing:", "attribute", "named"]
                    .contains(&pieces[at - 1])
        })
        .or_else(|| names().find(|at| pieces[*at].starts_with(['\'', '"', '‘', '`'])))
        .or_else(|| names().next())
}

/// For an error that has too much on both sides of its subject, which is the last of the `pieces`.
/// Returns the subject after as many of the others as fit, or else both ends of the subject.
fn up_to_subject(pieces: &[&str], limit: usize) -> String {
    let texts = (0..pieces.len()).map(|start| format!("… {}", pieces[start..].join(" ")));
    let subject = pieces.last().copied().unwrap_or_default();
    texts
        .chain([subject.to_owned()])
        .find(|text| text.chars().count() <= limit)
        .unwrap_or_else(|| {
            let end: String = subject
                .chars()
                .skip(subject.chars().count() - limit / 2)
                .collect();
            format!("{}{end}", clip(subject, limit - limit / 2))
        })
}

/// Returns whether a piece is a quotation, a symbol, a file or a flag, and not a word of prose.
fn is_name(piece: &str) -> bool {
    !piece
        .trim_matches(['(', ')', ',', ':', ';', '.'])
        .chars()
        .all(char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_names_the_error_stays_and_there_is_one_gap_at_most() {
        for (error, limit, expected) in [
            (
                "implicit declaration of function 'open_db' is invalid in C99 [-Werror,-Wimplicit-int]",
                60,
                "implicit declaration of function 'open_db'… [-Wimplicit-int]",
            ),
            (
                "static_assert failed due to requirement 'sizeof(long) == 8' \"a limb needs 64 bits\"",
                50,
                "static_assert failed: 'sizeof(long) == 8'…",
            ),
            (
                "install: ${WRKDIR}/demo-1.0/build/bin/demo: No such file or directory",
                50,
                "install: demo: No such file or directory",
            ),
            (
                "fatal: unable to access 'https://git.example.org/team/oak.git/': Could not resolve host",
                70,
                "fatal: unable to access 'oak.git/': Could not resolve host",
            ),
            (
                "src/lib/deep/io.c:7:1: error: expected expression",
                40,
                "io.c:7:1: error: expected expression",
            ),
        ] {
            assert_eq!(shortened(error, limit), expected);
        }
    }

    #[test]
    fn the_symbol_file_or_flag_stays_however_much_stands_around_it() {
        for (error, name) in [
            (
                "'mesh/asio/detail/impl/experimental/deep/service_layer.hpp' file not found",
                "service_layer.hpp",
            ),
            (
                "undefined symbol: mesh::files::detail::open_folder(mesh::files::path const&, unsigned int, mesh::code*)",
                "open_folder",
            ),
            (
                "duplicate symbol: std::__1::vector<int, std::__1::allocator<int>> mesh::registry::all_entries",
                "all_entries",
            ),
            (
                "unsupported option '-mno-omit-leaf-frame-pointer-at-all' for target 'powerpc64le-unknown-freebsd15.1'",
                "-mno-omit-leaf-frame-pointer-at-all",
            ),
            (
                "${WRKDIR}/mesh-1.0/src/third_party/internal/libfoo.a(bar.o) is incompatible with elf_i386_fbsd",
                "libfoo.a(bar.o)",
            ),
            (
                "version script assignment of 'MESH_PRIVATE_1.0' to symbol 'mesh_debug_dump' failed: symbol not defined",
                "mesh_debug_dump",
            ),
            (
                "relocation R_X86_64_32S cannot be used against symbol 'global_table_of_things'; recompile with -fPIC",
                "global_table_of_things",
            ),
            (
                "ld-elf.so.1: Shared object \"libmesh_program_options_extra.so.1.86.0\" not found, required by \"gen\"",
                "libmesh_program_options_extra.so",
            ),
            (
                "fetch: https://downloads.example.org/project/mesh/2024.10.01/mesh-2024.10.01.tar.gz: Not Found",
                "mesh-2024.10.01.tar.gz",
            ),
            (
                "incompatible function pointer types passing 'void (Widget *, pointer)' to parameter of type 'Callback' [-Wincompatible-fu…",
                "Widget",
            ),
        ] {
            let short = shortened(error, 60);
            assert!(
                short.contains(name) && short.matches('…').count() <= 1,
                "{short}"
            );
        }
    }

    #[test]
    fn a_long_symbol_keeps_both_its_ends() {
        let error = format!(
            "undefined symbol: mesh::{}::init(int, char)",
            "detail".repeat(20)
        );
        let short = shortened(&error, 60);
        assert!(
            short.starts_with("detail") && short.ends_with("::init()"),
            "{short}"
        );
    }

    #[test]
    fn the_limit_always_holds() {
        for limit in 3..90 {
            let error =
                "can't find ‘é’ or \"a b\" in 'one two three' while reading the rest [-Werror,-Wx]";
            assert!(shortened(error, limit).chars().count() <= limit, "{limit}");
        }
    }
}
