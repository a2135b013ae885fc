//! One run of poudriere, written to disk as poudriere writes it.

use serde_json::{Value, json};

use super::{Fallout, Rig, mail};

pub struct Bulk<'a> {
    rig: &'a Rig,
    /// The jail's folder within the rig.
    jail: String,
    name: String,
    started: i64,
    data: Value,
}

impl Rig {
    /// Starts a run of the usual jail, whose folder lies in `root`.
    pub fn bulk(&self, root: &str, name: &str) -> Bulk<'_> {
        let bulk = Bulk {
            rig: self,
            jail: format!("{root}/151amd64-default"),
            name: name.to_owned(),
            started: mail::next_time().as_second(),
            data: json!({ "ports": { "built": [], "failed": [], "skipped": [] } }),
        };
        bulk.save("parallel_build:");
        bulk
    }
}

impl Bulk<'_> {
    pub fn folder(&self) -> String {
        format!("{}/{}", self.jail, self.name)
    }

    pub fn log_of(&self, build: &Fallout) -> String {
        format!("{}/logs/{}.log", self.folder(), build.package())
    }

    /// The port builds, whatever error `build` has.
    pub fn builds(&mut self, build: &Fallout) -> &mut Self {
        self.rig.write(&self.log_of(build), build.good_log());
        self.list(
            "built",
            json!({ "origin": build.port, "pkgname": build.package() }),
        )
    }

    pub fn fails(&mut self, build: &Fallout) -> &mut Self {
        self.rig.write(&self.log_of(build), build.log());
        let (errors, file) = (
            self.rig.path(&self.folder()).join("logs/errors"),
            format!("{}.log", build.package()),
        );
        std::fs::create_dir_all(&errors).unwrap();
        std::os::unix::fs::symlink(format!("../{file}"), errors.join(file)).unwrap();
        self.list(
            "failed",
            json!({ "origin": build.port, "pkgname": build.package(), "phase": "build" }),
        )
    }

    /// This many ports are skipped because `build` has failed.
    pub fn skips(&mut self, build: &Fallout, ports: usize) -> &mut Self {
        self.data["skipped"][build.package()] = json!(ports);
        for n in 0..ports {
            self.list("skipped", json!({ "origin": format!("misc/user{n}"), "pkgname": format!("user{n}-1.0"), "depends": build.package() }));
        }
        self
    }

    pub fn end(&self) {
        self.save("stopped:done:");
    }

    fn list(&mut self, list: &str, entry: Value) -> &mut Self {
        self.data["ports"][list].as_array_mut().unwrap().push(entry);
        self.save("parallel_build:");
        self
    }

    /// Writes the run's data, and then its line in the jail's index.
    fn save(&self, status: &str) {
        self.rig.write(
            &format!("{}/.data.json", self.folder()),
            self.data.to_string(),
        );
        let path = format!("{}/.data.json", self.jail);
        let mut index = serde_json::from_str(&self.rig.read(&path)).unwrap_or(json!({}));
        let count = |list: &str| self.data["ports"][list].as_array().unwrap().len();
        let stats = json!({ "built": count("built"), "failed": count("failed"), "skipped": count("skipped") });
        index["builds"][&self.name] =
            json!({ "started": self.started.to_string(), "status": status, "stats": stats });
        self.rig.write(&path, index.to_string());
    }
}
