//! A page or an HTML mail as text.
//!
//! It goes by the tags as they come. Building their tree takes time and memory that grow with
//! the square of the nesting, so a mail could stall the daemon.

use std::convert::Infallible;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

const UNSEEN: [&str; 4] = ["script", "style", "title", "noscript"];
const PARAGRAPHS: [&str; 11] = [
    "p",
    "pre",
    "blockquote",
    "table",
    "ul",
    "ol",
    "h1",
    "h2",
    "h3",
    "h4",
    "hr",
];
const LINES: [&str; 12] = [
    "div", "li", "tr", "td", "th", "dt", "dd", "section", "article", "header", "footer", "nav",
];

#[derive(Default)]
struct Writer {
    text: Vec<u8>,
    /// The latest start tag and attribute.
    tag: Vec<u8>,
    in_href: bool,
    is_unseen: bool,
    open_pres: usize,
    /// An open link's target, and where its text starts.
    link: Option<(Vec<u8>, usize)>,
}

fn is_one_of(names: &[&str], tag: &[u8]) -> bool {
    names.iter().any(|name| name.as_bytes() == tag)
}

impl Writer {
    fn take(&mut self, event: CallbackEvent) {
        match event {
            CallbackEvent::OpenStartTag { name } => {
                self.tag = name.to_vec();
                self.is_unseen = is_one_of(&UNSEEN, name);
                self.open_pres += usize::from(name == b"pre");
                self.break_at(name);
            }
            CallbackEvent::AttributeName { name } => {
                self.in_href = self.tag == b"a" && name == b"href"
            }
            CallbackEvent::AttributeValue { value }
                if self.in_href && value.starts_with(b"http") =>
            {
                self.link = Some((value.to_vec(), self.text.len()))
            }
            CallbackEvent::EndTag { name: b"a" } => self.end_link(),
            CallbackEvent::EndTag { name } => {
                self.is_unseen = false;
                self.open_pres = self.open_pres.saturating_sub(usize::from(name == b"pre"));
                self.break_at(name);
            }
            CallbackEvent::String { .. } if self.is_unseen => {}
            CallbackEvent::String { value } if self.open_pres > 0 => self.text.extend(value),
            CallbackEvent::String { value } => value.iter().for_each(|byte| self.flow(*byte)),
            _ => {}
        }
    }

    fn flow(&mut self, byte: u8) {
        if !byte.is_ascii_whitespace() {
            self.text.push(byte);
        } else if self
            .text
            .last()
            .is_some_and(|last| !last.is_ascii_whitespace())
        {
            self.text.push(b' ');
        }
    }

    fn break_at(&mut self, tag: &[u8]) {
        let present = self
            .text
            .iter()
            .rev()
            .take(2)
            .take_while(|byte| **byte == b'\n')
            .count();
        let wanted = match tag {
            b"br" => present + 1,
            _ if self.text.is_empty() => 0,
            _ if is_one_of(&PARAGRAPHS, tag) => 2,
            _ => usize::from(is_one_of(&LINES, tag)),
        };
        if wanted > present {
            self.text.pop_if(|last| *last == b' ');
            self.text
                .extend(std::iter::repeat_n(b'\n', wanted - present));
        }
    }

    fn end_link(&mut self) {
        let Some((target, start)) = self.link.take() else {
            return;
        };
        if self.text.get(start..).unwrap_or_default().trim_ascii() != target {
            self.text.extend([b" <", &target[..], b">"].concat());
        }
    }
}

/// The text of a page, with its `<pre>` spacing, and with each link's target after its text.
pub fn to_text(html: &str) -> String {
    let mut writer = Writer::default();
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent, _: Span<()>| {
        writer.take(event);
        None::<Infallible>
    });
    emitter.naively_switch_states(true);
    let Ok(()) = Tokenizer::new_with_emitter(html, emitter).finish();
    String::from_utf8_lossy(&writer.text).replace('\u{a0}', " ")
}

#[cfg(test)]
mod tests {
    use super::to_text;

    #[test]
    fn blocks_are_lines_and_links_keep_their_targets() {
        let html = "<title>No</title><style>a > b {}</style><P>One\n  <b>two</b>&nbsp;&lt;3 </P><div>a<br>b</div><div><br></div>\
            <div><a href='https://a.example/?x=1&amp;y'>log</a> <a href=http://b.example/>http://b.example/</a></div>\
            <pre>  x;\n  ^</pre><script>if (a<b) no()</script>";
        assert_eq!(
            to_text(html),
            "One two <3\n\na\nb\n\nlog <https://a.example/?x=1&y> \
             http://b.example/\n\n  x;\n  ^\n\n"
        );
    }

    #[test]
    fn nesting_has_no_limit() {
        for tags in ["<dl><dd>", "<div></i>", "<pre>", "<h1><u>"] {
            assert_eq!(to_text(&(tags.repeat(100_000) + "deep")), "deep");
        }
    }
}
