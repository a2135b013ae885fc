//! A triage as Markdown, in which no text from a log can become a link, a mention or markup.

use crate::base::markdown::{code, fence, text};
use crate::triage::summary::{PortLine, Summary};

pub fn render(summary: &Summary) -> String {
    let mut blocks = vec![summary.totals.clone()];
    for section in &summary.sections {
        blocks.push({
            let place = section
                .place
                .map(|place| format!("{place}. "))
                .unwrap_or_default();
            format!("### {place}{}", text(&section.title))
        });
        blocks.extend(
            section
                .remarks
                .iter()
                .map(|remark| text(&remark.replace('`', ""))),
        );
        if !section.excerpt.is_empty() {
            let rows = section.excerpt.join("\n");
            let fence = fence(&rows, 3);
            blocks.push(format!("{fence}\n{rows}\n{fence}"));
        }
        blocks.push(
            section
                .ports
                .iter()
                .map(item)
                .collect::<Vec<_>>()
                .join("\n"),
        );
    }
    blocks.join("\n\n")
}

fn item(line: &PortLine) -> String {
    let port = code(&line.port);
    let mut item = match &line.url {
        Some(url) => format!("- [{port}](<{url}>)"),
        None => format!("- {port}"),
    };
    if !line.details.is_empty() {
        let details: Vec<_> = line.details.iter().map(|detail| text(detail)).collect();
        item += &format!(" ({})", details.join(", "));
    }
    for error in line.errors.iter().filter(|error| !error.trim().is_empty()) {
        item += &format!("\\\n  {}", code(error));
    }
    item
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Parser, Tag};

    use super::*;
    use crate::base::markdown::tests::hostile_line;
    use crate::triage::summary::SummarySection;

    #[test]
    fn no_text_from_a_log_changes_the_documents_structure() {
        let structure = |line: &mut dyn FnMut() -> String| {
            let port = PortLine {
                port: line(),
                url: Some("https://example.org/a".into()),
                details: vec![line()],
                errors: vec![line(), line()],
            };
            let section = SummarySection {
                place: None,
                title: line(),
                remarks: vec![line()],
                excerpt: vec![line(), line()],
                ports: vec![port],
            };
            let markdown = render(&Summary {
                totals: "1 port.".into(),
                sections: vec![section],
            });
            let markup = Parser::new(&markdown).filter_map(|event| match event {
                Event::Text(_) | Event::Code(_) => None,
                Event::Start(Tag::CodeBlock(_)) => Some("code".into()),
                other => Some(format!("{other:?}")),
            });
            markup.collect::<Vec<_>>()
        };
        let plain = structure(&mut || "plain".into());
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..3000 {
            assert_eq!(structure(&mut || hostile_line(&mut random) + "z"), plain);
        }
    }
}
