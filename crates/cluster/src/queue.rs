//! The coordinator's side: starts or joins an effect's workflow, and follows it to its end.

use std::time::{Duration, Instant};

use gatecrew_plan::{Cluster, Problem};
use gatecrew_process::Stop;
use gatecrew_runtime::cluster::{Errand, Heard, Queue, Settled};
use temporalio_client::errors::{WorkflowGetResultError, WorkflowStartError};
use temporalio_client::tonic::Request;
use temporalio_client::{Client, WorkflowHandle, WorkflowIdReusePolicy, WorkflowStartOptions};
use temporalio_common::protos::temporal::api::enums::v1::{PendingActivityState, TaskQueueType};
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeTaskQueueRequest;
use tokio::runtime::Runtime;
use tokio::sync::OnceCell;
use tokio::time::sleep;

use crate::server::{self, Server, own_queue, root_cause, shared_queue};
use crate::workflow::{Dispatch, GatecrewEffect};

/// How often a workflow is looked at, for its activity.
const LOOK: Duration = Duration::from_secs(2);
/// How long a stopping run waits for an effect that no worker has, or for a server that is away.
const PARTING: Duration = Duration::from_secs(3);

type Handle = WorkflowHandle<Client, GatecrewEffect>;

struct Temporal {
    server: Server,
    client: OnceCell<Client>,
    runtime: Runtime,
}

pub fn open(cluster: &Cluster) -> Result<Box<dyn Queue>, Problem> {
    let server = Server::new(cluster, "gatecrew-coordinator")?;
    Ok(Box::new(Temporal { server, client: OnceCell::new(), runtime: server::runtime()? }))
}

impl Queue for Temporal {
    fn perform(
        &self,
        errand: &Errand,
        stop: &Stop,
        heard: &mut dyn FnMut(Heard),
    ) -> Result<Settled, Problem> {
        self.runtime.block_on(async {
            let handle = self.client().await?.get_workflow_handle(&errand.id);
            let mut watch = Watch::new(self, errand, stop, heard);
            watch.start().await?;
            let settled = tokio::select! {
                settled = result(&handle) => settled,
                problem = watch.follow(&handle) => return Err(problem),
            };
            Ok(match settled {
                Settled::Stopped if watch.gave_up => Settled::Failed(format!(
                    "{} Start `gatecrew worker` on a machine that has what is needed, and resume.",
                    watch.no_worker()
                )),
                settled => settled,
            })
        })
    }

    fn workers(&self, backend: Option<&str>) -> Result<usize, Problem> {
        self.runtime.block_on(self.pollers(backend))
    }
}

impl Temporal {
    async fn client(&self) -> Result<&Client, Problem> {
        self.client.get_or_try_init(|| self.server.connect()).await
    }

    /// Goes by workflow tasks, because a worker that is full stops asking for activities.
    async fn pollers(&self, backend: Option<&str>) -> Result<usize, Problem> {
        let request = DescribeTaskQueueRequest {
            namespace: self.server.cluster.namespace.clone(),
            task_queue: Some(TaskQueue { name: shared_queue(backend), ..TaskQueue::default() }),
            task_queue_type: TaskQueueType::Workflow.into(),
            ..DescribeTaskQueueRequest::default()
        };
        let mut service = self.client().await?.connection().workflow_service();
        Ok(self
            .server
            .ask(service.describe_task_queue(Request::new(request)))
            .await?
            .into_inner()
            .pollers
            .len())
    }
}

async fn result(handle: &Handle) -> Settled {
    use WorkflowGetResultError::{Cancelled, NotFound, Rpc, Terminated};
    loop {
        return match handle.get_result(Default::default()).await {
            Ok(answer) => Settled::Done(answer),
            Err(Cancelled { .. } | Terminated { .. } | NotFound(_)) => Settled::Stopped,
            // The watch decides when the server has been away for too long.
            Err(Rpc(_)) => {
                sleep(LOOK / 4).await;
                continue;
            }
            Err(error) => {
                Settled::Failed(format!("No worker could finish it. The last: {}", root_cause(&error)))
            }
        };
    }
}

/// Looks after one workflow: relays its activity, passes on a stop, and ends a wait that nobody will answer.
struct Watch<'a> {
    temporal: &'a Temporal,
    errand: &'a Errand,
    stop: &'a Stop,
    heard: &'a mut dyn FnMut(Heard),
    /// When the server last answered.
    reached: Instant,
    /// When a fitting worker was last there.
    staffed: Instant,
    /// When the workflow was asked to stop, or last seen on a worker after that.
    parting: Option<Instant>,
    gave_up: bool,
}

impl<'a> Watch<'a> {
    fn new(
        temporal: &'a Temporal,
        errand: &'a Errand,
        stop: &'a Stop,
        heard: &'a mut dyn FnMut(Heard),
    ) -> Self {
        let now = Instant::now();
        Self { temporal, errand, stop, heard, reached: now, staffed: now, parting: None, gave_up: false }
    }

    async fn start(&mut self) -> Result<(), Problem> {
        let (temporal, Errand { id, backend, prefer, parcel }) = (self.temporal, self.errand);
        let Some(parcel) = parcel.clone() else { return Ok(()) };
        let (first, lost_after) = (prefer.as_deref().map(own_queue), temporal.server.cluster.lost_after);
        let (client, dispatch) = (temporal.client().await?, Dispatch { parcel, first, lost_after });
        let start = async || {
            let options = WorkflowStartOptions::new(shared_queue(backend.as_deref()), id)
                .id_reuse_policy(WorkflowIdReusePolicy::RejectDuplicate);
            match client.start_workflow(GatecrewEffect::run, dispatch.clone(), options.build()).await {
                Ok(_) | Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(()),
                Err(error) => Err(error),
            }
        };
        while let Err(problem) = temporal.server.ask(start()).await {
            self.bear(problem)?;
            sleep(LOOK / 4).await;
        }
        self.reached = Instant::now();
        Ok(())
    }

    /// Returns only when the server has been away for too long.
    async fn follow(&mut self, handle: &Handle) -> Problem {
        loop {
            let next = Instant::now() + if self.parting.is_some() { LOOK / 4 } else { LOOK };
            loop {
                sleep(LOOK / 10).await;
                if Instant::now() >= next || self.stop.is_fired() && self.parting.is_none() {
                    break;
                }
            }
            match self.look(handle).await.map_err(|problem| self.bear(problem)) {
                Ok(()) => self.reached = Instant::now(),
                Err(Ok(())) => {}
                Err(Err(problem)) => return problem,
            }
        }
    }

    async fn look(&mut self, handle: &Handle) -> Result<(), Problem> {
        let server = &self.temporal.server;
        if self.stop.is_fired() && self.parting.is_none() {
            server.ask(handle.cancel(Default::default())).await?;
            self.parting = Some(Instant::now());
        }
        let pending = server.ask(handle.describe(Default::default())).await?.into_raw().pending_activities;
        let taken = pending.iter().find(|activity| activity.state() != PendingActivityState::Scheduled);
        let details = taken.and_then(|activity| activity.heartbeat_details.as_ref()?.payloads.first());
        if let Some(progress) = details.and_then(|details| serde_json::from_slice(&details.data).ok()) {
            (self.heard)(Heard::Progress(progress));
        }
        let is_hopeless = match self.parting {
            _ if taken.is_some() => {
                (self.staffed, self.parting) = (Instant::now(), self.parting.map(|_| Instant::now()));
                false
            }
            // Only a worker can carry out a cancellation.
            Some(since) => since.elapsed() > PARTING,
            None if self.temporal.pollers(self.errand.backend.as_deref()).await? > 0 => {
                self.staffed = Instant::now();
                false
            }
            None => {
                let note = format!("{} The run waits a little for one.", self.no_worker());
                (self.heard)(Heard::Note(note));
                self.gave_up = self.staffed.elapsed() > 2 * server.cluster.lost_after;
                self.gave_up
            }
        };
        if is_hopeless {
            server.ask(handle.terminate(Default::default())).await?;
        }
        Ok(())
    }

    /// Puts up with a server that is away, for a time.
    fn bear(&mut self, problem: Problem) -> Result<(), Problem> {
        // Workers need time to find it again too.
        self.staffed = Instant::now();
        let patience =
            if self.stop.is_fired() { PARTING } else { 5 * self.temporal.server.cluster.lost_after };
        if self.reached.elapsed() > patience { Err(problem) } else { Ok(()) }
    }

    fn no_worker(&self) -> String {
        match &self.errand.backend {
            Some(backend) => format!("No worker on the cluster has the backend {backend}."),
            None => "No worker is on the cluster to run the checks.".into(),
        }
    }
}
