//! One statement while it runs.
//!
//! Only the server's word that the result is complete ends it. A stream that stops before that is taken up again
//! after its last message, which is also how Spark serves any statement that runs for more than two minutes.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arrow::array::RecordBatch;
use arrow::buffer::Buffer;
use arrow::ipc::reader::StreamDecoder;
use tonic::{Status, Streaming};

use super::client::{Client, Session, is_lost, tidy};
use super::proto::{
    ArrowBatch, Empty, ExecutePlanRequest, ExecutePlanResponse, INTERRUPT_BY_OPERATION_ID, InterruptRequest, Plan,
    ReattachExecuteRequest, ReattachOptions, ReleaseExecuteRequest, ReleaseUntil, RequestOption,
};
use crate::connect::runtime::runtime;
use crate::connect::{Result, refused};

/// How often in a row a stream may end without a message.
const MOST_SETBACKS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// A stream that has lasted this long did not fail, though it may have had nothing to say.
const HEALTHY: Duration = Duration::from_secs(20);
/// The server keeps what it has sent until it is told that it has arrived.
const RELEASE_AFTER_BYTES: usize = 4 << 20;

/// The batches of a result, which end after the first failure. Dropping it cancels the statement.
pub struct Run {
    client: Arc<Client>,
    session: Session,
    operation: String,
    stream: Option<Streaming<ExecutePlanResponse>>,
    last_response: Option<String>,
    decoded: VecDeque<RecordBatch>,
    rows: i64,
    unreleased: usize,
    is_over: bool,
}

impl Run {
    pub fn start(client: &Arc<Client>, plan: Plan) -> Result<Run> {
        Run::start_as(client, plan, uuid::Uuid::new_v4().to_string())
    }

    /// Ends the statement that another process has started in this session as `operation`, if it still runs.
    pub fn interrupt(client: &Client, operation: String) -> Result<()> {
        client.wait(async {
            let Session { link, id: session_id, user: user_context, .. } = client.session().await?;
            let (interrupt_type, operation_id) = (INTERRUPT_BY_OPERATION_ID, Some(operation));
            let request = InterruptRequest { session_id, user_context, interrupt_type, operation_id };
            link.call::<_, Empty>("Interrupt", request).await.map(drop)
        })
    }

    /// `operation` is a new UUID.
    pub fn start_as(client: &Arc<Client>, plan: Plan, operation: String) -> Result<Run> {
        let session = client.wait(client.session())?;
        let request = ExecutePlanRequest {
            session_id: session.id.clone(),
            user_context: session.user.clone(),
            plan: Some(plan),
            request_options: vec![RequestOption { reattach_options: Some(ReattachOptions { reattachable: true }) }],
            operation_id: Some(operation.clone()),
            client_observed_server_side_session_id: session.server_side_id.clone(),
        };
        let (stream, last_response, decoded, rows, unreleased, is_over) = Default::default();
        let mut run = Run {
            client: client.clone(),
            session,
            operation,
            stream,
            last_response,
            decoded,
            rows,
            unreleased,
            is_over,
        };
        run.stream = Some(client.wait(run.session.link.clone().stream("ExecutePlan", request))?);
        Ok(run)
    }

    async fn message(&mut self) -> Result<Option<ExecutePlanResponse>, Status> {
        if let Some(stream) = &mut self.stream {
            return stream.message().await;
        }
        let request = ReattachExecuteRequest {
            session_id: self.session.id.clone(),
            user_context: self.session.user.clone(),
            operation_id: self.operation.clone(),
            last_response_id: self.last_response.clone(),
        };
        self.stream.insert(self.session.link.clone().stream("ReattachExecute", request).await?).message().await
    }

    async fn response(&mut self) -> Result<ExecutePlanResponse, Status> {
        let mut setbacks = 0;
        loop {
            let started = Instant::now();
            let cause = match self.message().await {
                Ok(Some(response)) => return Ok(response),
                Ok(None) => Status::unavailable("the result ended before its last row"),
                Err(status) if is_lost(&status) => status,
                Err(status) => return Err(status),
            };
            self.stream = None;
            setbacks = if started.elapsed() < HEALTHY { setbacks + 1 } else { 0 };
            if setbacks > MOST_SETBACKS {
                return Err(cause);
            }
            tokio::time::sleep(FIRST_PAUSE * setbacks.saturating_sub(1).pow(2)).await;
        }
    }

    fn decode(&mut self, batch: ArrowBatch) -> Result<()> {
        let (mut decoder, mut bytes, before) = (StreamDecoder::new(), Buffer::from(batch.data), self.rows);
        self.unreleased += bytes.len();
        let damaged = |error| refused(format!("Spark sent rows that cannot be read: {error}"));
        while let Some(rows) = decoder.decode(&mut bytes).map_err(damaged)? {
            self.rows += rows.num_rows() as i64;
            self.decoded.push_back(rows);
        }
        if self.rows - before != batch.row_count || batch.start_offset.is_some_and(|offset| offset != before) {
            return Err(refused(format!("Spark left out or repeated some rows after row {before}")));
        }
        Ok(())
    }

    /// Up to the last response, or else all of them.
    fn release(&self, all: bool) -> impl Future<Output = ()> + use<> {
        let request = ReleaseExecuteRequest {
            session_id: self.session.id.clone(),
            user_context: self.session.user.clone(),
            operation_id: self.operation.clone(),
            release_all: all.then_some(Empty {}),
            release_until: self.last_response.clone().filter(|_| !all).map(|response_id| ReleaseUntil { response_id }),
        };
        self.session.link.clone().tell("ReleaseExecute", request)
    }

    fn advance(&mut self) -> Result<()> {
        let response = self.client.clone().wait(self.response())?;
        if self.unreleased > RELEASE_AFTER_BYTES {
            self.unreleased = 0;
            runtime()?.spawn(self.release(false));
        }
        self.last_response = Some(response.response_id);
        response.arrow_batch.map_or(Ok(()), |batch| self.decode(batch))?;
        if response.result_complete.is_some() {
            (self.is_over, self.stream) = (true, None);
            // It must arrive before the session is released, or the driver logs an error.
            tidy(self.release(true));
        }
        Ok(())
    }

    /// Closing the stream would leave the job running, for another stream to take up.
    fn cancel(&mut self) {
        if std::mem::replace(&mut self.is_over, true) {
            return;
        }
        let request = InterruptRequest {
            session_id: self.session.id.clone(),
            user_context: self.session.user.clone(),
            interrupt_type: INTERRUPT_BY_OPERATION_ID,
            operation_id: Some(self.operation.clone()),
        };
        let (interrupt, release) = (self.session.link.clone().tell("Interrupt", request), self.release(true));
        // Rows that nobody reads would fill the connection, and hold back the answer.
        self.stream = None;
        tidy(async move {
            interrupt.await;
            release.await;
        });
    }
}

impl Iterator for Run {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Result<RecordBatch>> {
        while self.decoded.is_empty() && !self.is_over {
            if let Err(failure) = self.advance() {
                self.decoded.clear();
                self.cancel();
                return Some(Err(failure));
            }
        }
        self.decoded.pop_front().map(Ok)
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.cancel();
    }
}
