//! The baseline for reading a queue: a consumer that only acknowledges, in batches.

use anyhow::{Context, Result};
use futures_util::StreamExt;
use lapin::options::{BasicAckOptions, QueueDeclareOptions};
use lapin::{Connection, ConnectionProperties};

const PREFETCH: u16 = 10_000;
const BATCH: u32 = 1000;

/// Takes the messages that `queue` has now.
pub fn consume(url: &str, queue: &str) -> Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let connection = Connection::connect(url, ConnectionProperties::default()).await?;
        let channel = connection.create_channel().await?;
        let passive = QueueDeclareOptions { passive: true, ..Default::default() };
        let count =
            channel.queue_declare(queue.into(), passive, Default::default()).await?.message_count();
        channel.basic_qos(PREFETCH, Default::default()).await?;
        let mut deliveries = channel
            .basic_consume(queue.into(), "".into(), Default::default(), Default::default())
            .await?;
        for left in (0..count).rev() {
            let delivery = deliveries.next().await.context("the consumer was cancelled")??;
            if left % BATCH == 0 {
                delivery.ack(BasicAckOptions { multiple: true }).await?;
            }
        }
        Ok(connection.close(200, "".into()).await?)
    })
}
