//! The shape of poudriere's links, and which of them lead to the FreeBSD cluster.

pub const CLUSTER: &str = "freebsd";

pub const EXP_SUFFIX: &str = "-exp";

pub fn is_cluster(host: &str) -> bool {
    let host = host.to_lowercase();
    host == "freebsd.org" || host.ends_with(".freebsd.org")
}

/// Returns whether a link leads to pkg-status, which is expected to have an API that lists the
/// jails.
pub fn is_pkg_status(url: &str) -> bool {
    url.contains("://pkg-status.")
}

/// The jail's folder of build data and the build's name, from `…/<jail>/<build>/logs/…`.
pub fn split_log_url<'a>(url: &'a str, target: &str) -> Option<(&'a str, &'a str)> {
    let (jail, build) = url.rsplit_once("/logs/")?.0.rsplit_once('/')?;
    (jail.rsplit('/').next() == Some(target) && build != "latest")
        .then(|| (&url[..=jail.len()], build))
}

/// The link to a file among the logs of a build, given the link to its jail's folder.
pub fn log_link(jail: &str, build: &str, file: &str) -> Option<String> {
    let mut url = url::Url::parse(jail).ok()?;
    url.path_segments_mut()
        .ok()?
        .pop_if_empty()
        .extend([build, "logs", file]);
    Some(url.into())
}
