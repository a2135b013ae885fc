//! What the templates of the digest and of the site have in common.

use minijinja::Environment;

use super::wording;

/// An environment in which block tags leave no blank lines. `.html` templates are escaped.
pub fn templates(
    sources: &[(&'static str, &'static str)],
) -> Result<Environment<'static>, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_syntax(
        minijinja::syntax::SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .build()?,
    );
    environment.add_filter("pad", |text: &str, width: usize| format!("{text:width$}"));
    environment.add_filter("fill", wording::fill);
    environment.add_filter("counted", crate::base::counts::count);
    environment.add_template("diagnosis.html", include_str!("templates/diagnosis.html"))?;
    environment.add_template("prose.html", include_str!("templates/prose.html"))?;
    for (name, source) in sources {
        environment.add_template(name, source)?;
    }
    Ok(environment)
}
