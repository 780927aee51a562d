//! `extract`: asks a model for the data in each document.

mod asking;
mod drive;
mod interrupts;
mod progress;
mod results;

use crate::input::{self, Documents};
use crate::models::{self, Models};
use crate::output::{self, file};
use crate::terminal::{counted, print, say};
use crate::work::{self, Work};
use crate::{Status, schema};
use anyhow::{Context, Result, ensure};
use asking::Asking;
use drive::{Driver, Ending};
use interrupts::Interrupts;
use llm_json_core::batch::{Job, JobError, Outage};
use progress::Progress;
use results::Results;
use serde_json::Value;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    schema: schema::Options,
    /// A folder for the log. A second run then pays only for what is new, and `review` has what it needs
    #[arg(long, value_name = "FOLDER")]
    work: Option<PathBuf>,
    /// Print the first request and the estimated tokens, and call no model
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    input: input::Options,
    #[command(flatten)]
    output: output::Options,
    #[command(flatten)]
    models: models::Options,
    #[command(flatten)]
    asking: asking::Options,
    #[command(flatten)]
    job: JobOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Pace and cost")]
struct JobOptions {
    /// How many documents to work on at once
    #[arg(long, value_name = "COUNT", default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..))]
    concurrency: u16,
    /// Stop before the cost passes this, with what --work shows for this schema. It needs --price
    #[arg(long, value_name = "AMOUNT", value_parser = models::amount)]
    budget: Option<f64>,
    /// How long to wait for a provider that is down
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    patience: u32,
    /// Ask afresh for the documents that gave no value in an earlier run, and count --budget from zero
    #[arg(long, requires = "work", conflicts_with = "batch")]
    retry_failed: bool,
    /// Use the batch API of OpenAI, Anthropic or Gemini, which costs half and may take a day
    #[arg(long, requires = "work")]
    batch: bool,
    /// How often to ask whether a batch has ended
    #[arg(long, value_name = "SECONDS", default_value_t = 60, requires = "batch", value_parser = clap::value_parser!(u32).range(1..))]
    poll: u32,
    /// Say which id a batch has at the provider, if a run asks. With no ID, say that it has none
    #[arg(long, value_name = "BATCH[=ID]", requires = "batch")]
    assign: Option<String>,
}

impl JobOptions {
    fn job(&self, asking: &Asking, models: &Models) -> Result<Job<Value>> {
        let has_one_server = models.all().all(|model| model.shares_server);
        ensure!(
            has_one_server || !self.batch,
            "with --batch, each --opinion must be of the --model's provider"
        );
        let job = asking
            .extractor
            .job()
            .concurrency(self.concurrency.into())
            .on_outage(Outage::WaitUpTo(Duration::from_secs(self.patience.into())))
            .fresh_limits(self.retry_failed);
        let Some(budget) = self.budget else { return Ok(job) };
        ensure!(
            models.all().all(|model| model.has_price),
            "--budget needs a --price for each model"
        );
        Ok(job.cost_budget(budget))
    }
}

pub fn run(options: &Options) -> Result<Status> {
    let schema = options.schema.load()?;
    let (schema_file, out) = (options.schema.file(), options.output.out.as_deref());
    let gather = || options.input.gather(schema_file.as_deref(), out);
    if options.dry_run {
        return dry_run(&options.asking.with(&schema, None, None), &gather()?);
    }
    let models = options.models.load()?;
    let replies = options.work.as_deref().map(work::replies_in);
    let asking = options.asking.with(&schema, Some(&models), replies);
    let mut job = options.job.job(&asking, &models)?;
    let documents = gather()?;

    let work = options.work.as_deref().map(Work::create).transpose()?;
    file::check_apart(out, work.iter().flat_map(Work::files).chain(schema_file))?;
    let output = options.output.open(&schema.schema)?;
    let kept = work.as_ref().map(|work| work.begin(&asking.label, &schema)).transpose()?;
    if let Some(work) = &work {
        job = job.resume_from(work.log());
        tell_of_dropped(work, &documents)?;
    }

    let progress = Progress::start(documents.count(), models.first.has_price, out.is_some());
    let mut results = Results::new(&documents, &asking, &progress, output, kept)?;
    let interrupts = Interrupts::catch()?;
    let driver = Driver {
        documents: &documents,
        asking: &asking,
        models: &models,
        progress: &progress,
        interrupts,
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let ending = match &work {
        Some(work) if options.job.batch => {
            let poll = Duration::from_secs(options.job.poll.into());
            let batches =
                job.in_batches(work.folder.join("batches").join(&asking.label)).poll_every(poll);
            if let Some(assignment) = &options.job.assign {
                let (name, id) = assignment.split_once('=').unwrap_or((assignment, ""));
                batches.assign(name, Some(id).filter(|id| !id.is_empty()))?;
            }
            runtime.block_on(driver.in_batches(&batches, &mut results))?
        }
        _ => runtime.block_on(driver.directly(&job, work.is_some(), &mut results))?,
    };
    if let Some(work) = &work
        && ending.is_early()
    {
        driver.recall_the_rest(work, &mut results)?;
    }
    conclude(ending, results, &progress, work.as_ref())
}

/// Someone who gives each month's documents in turn may take the folder to gather them.
fn tell_of_dropped(work: &Work, documents: &Documents) -> Result<()> {
    let mut dropped = work.last_ids()?.filter(|id| !documents.has(id));
    if let Some(first) = dropped.next() {
        say(format_args!(
            "This run lacks {} of the last one, such as {first}. `review` and `apply` cover one \
             run, so name all that you want there. A request made before costs nothing.",
            counted(1 + dropped.count(), "document")
        ));
    }
    Ok(())
}

fn dry_run(asking: &Asking, documents: &Documents) -> Result<Status> {
    let (mut tasks, mut tokens) = (0, 0);
    for document in documents.spool.iter() {
        let document = document?;
        let Some(task) = asking.task(&document)? else { continue };
        let request = asking.extractor.first_request(task).with_context(|| document.id.clone())?;
        if tasks == 0 {
            for message in request.messages() {
                print(format_args!("[{}]\n{}", message.role.as_str(), message.content))?;
                for attachment in &message.attachments {
                    print(format_args!("[attachment: {}]", attachment.media_type()))?;
                }
                print("")?;
            }
            print(format_args!("This request has about {} tokens.", request.estimated_tokens()))?;
        }
        tasks += 1;
        tokens += request.estimated_tokens();
    }
    let documents_read = counted(tasks, "document");
    print(format_args!(
        "The first requests for {documents_read} have about {tokens} tokens. Replies, retries, \
         opinions and further pieces come on top."
    ))?;
    let unread = documents.count() - tasks;
    if unread > 0 {
        say(format_args!("{} cannot be read.", counted(unread, "document")));
    }
    Ok(Status::complete_if(unread == 0))
}

/// Finishes the files, and tells the person how it went.
fn conclude(
    ending: Ending,
    results: Results,
    progress: &Progress,
    work: Option<&Work>,
) -> Result<Status> {
    let was_stopped = !matches!(ending, Ending::Done);
    let status = match ending {
        Ending::Done if results.provider_has_failed => Status::ProviderFailed,
        Ending::Done => Status::complete_if(progress.is_all_values()),
        Ending::Interrupted => Status::Interrupted,
        Ending::Stopped(error) => {
            let (status, message) = explain(error);
            progress.say(format_args!("error: {message}"));
            status
        }
    };
    // A run that never got going must not replace the results of one that did.
    let is_worth_keeping = if was_stopped {
        results.has_new_value
    } else {
        results.has_value || !results.provider_has_failed
    };
    if is_worth_keeping {
        results.finish()?;
    } else if matches!(status, Status::WrongCall) {
        return Ok(status);
    } else {
        results.abandon()?;
    }
    progress.summarize(work.is_some());
    if let Some(work) = work {
        if was_stopped {
            say("Run the same command again to go on. What was paid for is kept.");
        } else if progress.has_doubts() {
            say(format_args!(
                "To check the doubts, run: llm-json review {}",
                work.folder.display()
            ));
        }
    }
    Ok(status)
}

fn explain(error: JobError) -> (Status, String) {
    let status = match error {
        JobError::CostBudget(_) => Status::Incomplete,
        JobError::Setup(_) | JobError::Log(_) | JobError::InUse(_) => Status::WrongCall,
        _ => Status::ProviderFailed,
    };
    let message = match error {
        JobError::Unconfirmed { batch, reason, .. } => format!(
            "the provider may already have the batch {batch}: {reason}; then run again with \
             --assign {batch}=ID"
        ),
        JobError::CostBudget(_) => "the budget is spent; raise --budget to go on".to_owned(),
        other => format!("{:#}", anyhow::Error::from(other)),
    };
    (status, message)
}
