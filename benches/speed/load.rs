//! Clients that call without a pause, and a publisher that floods `cmd_vel`.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use r2r::geometry_msgs::msg::Twist;

use crate::server::{Server, namespace};

const CLIENTS: usize = 32;
const NICEST: i32 = 19;

#[derive(Default)]
pub struct Load {
    over: AtomicBool,
    driving: AtomicBool,
    calls: AtomicU64,
    messages: AtomicU64,
}

impl Load {
    /// Does `work` under load, and says what that load came to.
    pub fn during<T>(server: &Server, work: impl FnOnce(&Self) -> Result<T>) -> Result<(T, String)> {
        ensure!(server.has_ros, "the program has no ROS");
        let (load, began) = (&Self::default(), Instant::now());
        let result = thread::scope(|scope| {
            let mut threads = vec![scope.spawn(|| load.flood())];
            threads.extend((0..CLIENTS).map(|_| scope.spawn(|| load.call(server))));
            let result = work(load);
            load.over.store(true, Relaxed);
            threads.into_iter().try_for_each(|thread| thread.join().expect("a thread of the load panicked"))?;
            result
        })?;
        let [calls, messages] =
            [&load.calls, &load.messages].map(|count| count.load(Relaxed) as f64 / began.elapsed().as_secs_f64());
        Ok((result, format!("under {calls:.0} calls and {messages:.0} messages a second")))
    }

    /// Whether the flood asks for a tight circle, or for no speed.
    pub fn drive(&self, driving: bool) {
        self.driving.store(driving, Relaxed);
    }

    fn call(&self, server: &Server) -> Result<()> {
        rustix::process::nice(NICEST)?;
        let mut session = server.session()?;
        while !self.over.load(Relaxed) {
            session.status()?;
            self.calls.fetch_add(1, Relaxed);
        }
        Ok(())
    }

    fn flood(&self) -> Result<()> {
        // First, so that DDS's threads inherit it.
        rustix::process::nice(NICEST)?;
        let mut node = r2r::Node::create(r2r::Context::create()?, "flood", &namespace())?;
        let publisher = node.create_publisher("cmd_vel", r2r::QosProfile::sensor_data())?;
        let mut twist = Twist::default();
        while !self.over.load(Relaxed) {
            (twist.linear.x, twist.angular.z) = if self.driving.load(Relaxed) { (0.2, 1.0) } else { (0.0, 0.0) };
            publisher.publish(&twist)?;
            self.messages.fetch_add(1, Relaxed);
        }
        Ok(())
    }
}
