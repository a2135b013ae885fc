//! Plays seeded timelines of a simulated farm, and judges the digests by what really happened.
//!
//! The seeds take turns on six farms. On the first, mail is late, lost or cut, and the judge
//! checks the promises. On the others all is on time, and it knows what each day's news may and
//! must be.
//!
//! The judge reads only the digests' text. It never asks the product how it grouped anything.
//! `TIMELINES=20000` plays more than the usual number, and `SEED=17` prints that one's story.

mod branches;
mod commits;
mod farm;
mod judge;
mod orderly;
mod packages;
mod polled;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use super::*;
use crate::track::news::{self, Decide, Reason, Weight};
use farm::Farm;
use judge::Judge;
use strum::VariantArray;

const USUAL_TIMELINES: u64 = 300;
const FARMS: u64 = 6;
/// A planted bug must show within this many timelines.
const TIMELINES_TO_CATCH: u64 = 1000;
const CHAT: &str =
    "[[channel]]\nname = 'room'\nkind = 'command'\nformat = 'slack'\ncommand = 'true'\n";
/// Things go wrong on these days. On the calm ones after them, builds only repeat themselves.
const TROUBLED_DAYS: u32 = 8;
const CALM_DAYS: u32 = 3;
/// After a point release, there are enough more of those for the old jail to retire.
const DAYS_TO_RETIRE: u32 = 10;

/// The daily recipient hears of flaky ports too, so that each fix must reach them at once.
const SEND_ON: &str =
    "send_on = ['new', 'changed', 'back', 'builder', 'not-fixed', 'fixed', 'flaky']\n";

/// The config without and with a rule that suppresses the farm's harmless error.
static READERS: LazyLock<[Arc<Reader>; 2]> = LazyLock::new(|| {
    let daily = DAILY.replace("\"me@example.org\"", "['me@example.org', 'room']");
    let every_third_day = WEEKLY.replace("weekly", "0 7 */3 * *");
    [
        "",
        "[[rule]]\npattern = \"optional_plugin\"\nsuppress = true\n",
    ]
    .map(|rule| {
        let text = format!(
            "operator = \"op@example.org\"\n{daily}{SEND_ON}{every_third_day}{CHAT}{HOST}{rule}"
        );
        Arc::new(Reader::new(Config::parse(&text, ".".as_ref()).unwrap()))
    })
});

static ORDERLY_READERS: LazyLock<[Arc<Reader>; 5]> = LazyLock::new(|| {
    [
        orderly::config(),
        packages::config(),
        branches::config(),
        branches::config(),
        polled::config(),
    ]
    .map(|text| Arc::new(Reader::new(Config::parse(&text, ".".as_ref()).unwrap())))
});

/// Plays timelines one after another, on one state that it empties in between.
struct Player(Option<Pipeline>);

impl Player {
    fn new() -> Player {
        Player(Some(Pipeline::new(
            Store::in_memory().unwrap(),
            READERS[0].clone(),
        )))
    }

    fn on_new_timeline(
        &mut self,
        reader: &Arc<Reader>,
        play: impl FnOnce(Timeline) -> (Timeline, Result<String, String>),
    ) -> Result<String, String> {
        let pipeline = self.0.take().unwrap().with_reader(reader.clone());
        let timeline = Timeline {
            pipeline,
            world: World::default(),
            now: Time::parse_date("2026-10-05").unwrap() + 8 * HOUR,
        };
        timeline.write(|store| store.clear());
        let (timeline, story) = play(timeline);
        self.0 = Some(timeline.pipeline);
        story
    }

    /// Returns the story of a seed. If the judge found a fault, that is the error's last line.
    fn play(&mut self, seed: u64) -> Result<String, String> {
        match seed % FARMS {
            0 => self.on_new_timeline(&READERS[0], |timeline| play_disorder(timeline, seed)),
            farm => self.on_new_timeline(&ORDERLY_READERS[farm as usize - 1], |mut timeline| {
                let play = [
                    orderly::play,
                    packages::play,
                    branches::play,
                    commits::play,
                    polled::play,
                ][farm as usize - 1];
                let story = play(&mut timeline, fastrand::Rng::with_seed(seed));
                (timeline, story)
            }),
        }
    }
}

fn play_disorder(mut timeline: Timeline, seed: u64) -> (Timeline, Result<String, String>) {
    let mut random = fastrand::Rng::with_seed(seed);
    let start = timeline.now;
    let mut farm = Farm::new(random.fork());
    let mut judge = Judge::new(&["me@example.org", "room"], "boss@example.org");
    for day in 0..TROUBLED_DAYS + CALM_DAYS + DAYS_TO_RETIRE {
        if day == TROUBLED_DAYS + CALM_DAYS && farm.old_jail_stopped.is_none() {
            break;
        }
        let is_troubled = day < TROUBLED_DAYS;
        timeline.now = start + days(day);
        farm.play_day(&mut timeline.world, timeline.now, is_troubled);
        if is_troubled && random.u8(..12) == 0 {
            farm.suppresses_noise = !farm.suppresses_noise;
            farm.note_event("the rules change".into());
            let reader = READERS[usize::from(farm.suppresses_noise)].clone();
            timeline.pipeline = timeline.pipeline.with_reader(reader);
        }
        if is_troubled && random.u8(..10) == 0 {
            let port = farm.mute(timeline.now + days(random.u32(1..4)) - HOUR);
            let until = farm.muted.get(port).copied();
            timeline.mute(Scope::ports(port).unwrap(), |mute| Mute { until, ..mute });
        }
        let digests = timeline.run(Mode::Once);
        if let Err(fault) = judge.judge_day(&mut farm, &digests, timeline.now) {
            return (timeline, Err(format!("{}\n{fault}", farm.story)));
        }
    }
    let recipients = timeline.read(Store::recipients);
    for recipient in recipients.iter().filter(|recipient| {
        ["me@example.org", "boss@example.org"].contains(&recipient.address.key())
    }) {
        let waiting = timeline.read(|store| store.waiting(recipient.id));
        let mails = waiting
            .iter()
            .filter(|waiting| waiting.origin.is_counted())
            .count();
        if let Err(fault) = judge.judge_totals(
            &farm,
            recipient.address.key(),
            mails + recipient.late_mails as usize,
        ) {
            return (timeline, Err(format!("{}\n{fault}", farm.story)));
        }
    }
    (timeline, Ok(farm.story))
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name)
        .ok()
        .map(|number| number.parse().unwrap())
}

#[test]
fn the_oracle_finds_nothing() {
    if let Some(seed) = setting("SEED") {
        return println!(
            "{}",
            Player::new()
                .play(seed)
                .unwrap_or_else(|story| panic!("{story}"))
        );
    }
    let timelines = setting("TIMELINES").unwrap_or(USUAL_TIMELINES);
    let threads = std::thread::available_parallelism().unwrap().get();
    let faults: Vec<_> = std::thread::scope(|scope| {
        let play_share = |first: usize| {
            let seeds = (first as u64..timelines).step_by(threads);
            scope.spawn(move || {
                let mut player = Player::new();
                let fault = |seed| {
                    Some(format!(
                        "SEED={seed}: {}",
                        player.play(seed).err()?.lines().last()?
                    ))
                };
                seeds.filter_map(fault).collect::<Vec<_>>()
            })
        };
        let shares: Vec<_> = (0..threads).map(play_share).collect();
        shares
            .into_iter()
            .flat_map(|share| share.join().unwrap())
            .collect()
    });
    assert!(
        faults.is_empty(),
        "{} of {timelines} timelines went wrong:\n{}",
        faults.len(),
        faults[..faults.len().min(20)].join("\n")
    );
}

/// Decides as the product does and notes each reason in `used`, but drops the news that is
/// `broken`.
fn with_bug(broken: Option<Reason>, used: Rc<RefCell<BTreeSet<Reason>>>) -> Box<Decide> {
    Box::new(move |situation| {
        let mut decision = news::decide(situation);
        used.borrow_mut().extend(decision.reasons());
        decision.further.retain(|reason| Some(*reason) != broken);
        if Some(decision.reason) == broken {
            decision.reason = Reason::AlreadyTold;
        }
        decision
    })
}

#[test]
fn the_oracle_catches_a_bug_in_each_rule_of_news() {
    // The simulated farms have no ports tree, and no watch of theirs asks for a failure's skips.
    let unplayed = [Reason::DateSet, Reason::DateNear, Reason::FailureSkipped];
    let mut uncaught = BTreeSet::from_iter(Reason::VARIANTS.iter().copied());
    uncaught.retain(|reason| reason.weight() != Weight::GoesAlong && !unplayed.contains(reason));
    let mut player = Player::new();
    let mut play = |seed, broken| {
        let used = Rc::default();
        player.0.as_mut().unwrap().decide = with_bug(broken, Rc::clone(&used));
        player.play(seed).map(|_| used.take())
    };
    // Each rule is tried on the timelines in which it decides something.
    for seed in 0..TIMELINES_TO_CATCH {
        let used = play(seed, None).unwrap_or_else(|_| panic!("SEED={seed}"));
        uncaught.retain(|reason| !used.contains(reason) || play(seed, Some(*reason)).is_ok());
        if uncaught.is_empty() {
            return;
        }
    }
    panic!("these bugs were not caught: {uncaught:?}");
}
