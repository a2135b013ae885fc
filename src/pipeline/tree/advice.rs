//! Asks the ports tree about the errors of open failures. An answer is kept until the tree changes.

use std::path::PathBuf;

use anyhow::Result;
use tracing::warn;

use crate::base::time::Time;
use crate::present::advice::{TreeAdvice, TreeQuestion, question_for_tree};
use crate::query::View;
use crate::source::port_advice;
use crate::source::ports_tree::last_change;
use crate::store::Transaction;

#[derive(Clone)]
pub struct AdviceRequest {
    root: PathBuf,
    tree_time: Time,
    questions: Vec<TreeQuestion>,
}

pub struct AdviceResponse {
    pub request: AdviceRequest,
    pub answers: Result<Vec<TreeAdvice>>,
}

impl AdviceRequest {
    /// Returns `None` if there is no tree, or nothing to ask it.
    pub fn new(view: View) -> Result<Option<AdviceRequest>> {
        let Some(root) = view.config.ports_tree.clone() else {
            return Ok(None);
        };
        let (tree_time, answered) = (
            last_change(&root).unwrap_or_default(),
            view.store.tree_advice()?,
        );
        let failures = view.store.unsettled_failures()?;
        let mut questions = Vec::from_iter(failures.iter().filter_map(question_for_tree));
        questions.retain(|question| {
            answered
                .get(question)
                .is_none_or(|(_, time)| *time != tree_time)
        });
        Ok((!questions.is_empty()).then_some(AdviceRequest {
            root,
            tree_time,
            questions,
        }))
    }

    /// This blocks.
    pub fn run(self) -> AdviceResponse {
        AdviceResponse {
            answers: port_advice::answer(&self.root, &self.questions),
            request: self,
        }
    }
}

/// Where the tree could not be read, the usual advice stands until it changes.
pub fn store_advice(
    store: &Transaction,
    AdviceResponse { request, answers }: AdviceResponse,
) -> Result<()> {
    let answers = answers.unwrap_or_else(|error| {
        warn!("the ports tree gives no advice: it {error:#}");
        request
            .questions
            .iter()
            .map(TreeQuestion::usual_answer)
            .collect()
    });
    store.save_tree_advice(request.questions.iter().zip(&answers), request.tree_time)
}
