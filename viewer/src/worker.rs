//! The thread that draws. It answers each request with one reply.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;

use anyhow::{Result, anyhow};
use lanepipe_device::{Device, MappedGlBuffer};
use lanepipe_scenes::{Scene, Tables};

use crate::Look;
use crate::painter::{Frame, Painter, Subject};

pub struct Request {
    pub scene: Arc<Scene>,
    pub device: Device,
    pub subject: Subject,
    pub samples: u32,
    /// It always comes back, since only the window's thread can unmap it.
    pub target: Option<MappedGlBuffer>,
}

pub struct Reply {
    pub frame: Result<Frame>,
    pub target: Option<MappedGlBuffer>,
}

pub struct Worker {
    pub requests: Sender<Request>,
    pub replies: Receiver<Reply>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    /// `wake` is called after each reply. Dropping this waits for the frame in flight.
    pub fn start(look: Look, wake: impl Fn() + Send + 'static) -> Self {
        let ((requests, inbox), (outbox, replies)) = (mpsc::channel(), mpsc::channel());
        let thread = std::thread::spawn(move || {
            let reply = |reply| drop(outbox.send(reply).map(|()| wake()));
            let mut next = inbox.recv().ok();
            while let Some(first) = next {
                next = serve_scene(first, look, &inbox, &reply);
            }
        });
        Self { requests, replies, thread: Some(thread) }
    }
}

impl Drop for Worker {
    /// The thread frees its buffers as it ends, and the driver must not be called once `main` has
    /// returned.
    fn drop(&mut self) {
        // It ends when its sender is gone.
        self.requests = mpsc::channel().0;
        // A panic has been reported already.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Serves requests until one is for another scene or device, and returns that one.
fn serve_scene(
    mut request: Request,
    look: Look,
    inbox: &Receiver<Request>,
    reply: &impl Fn(Reply),
) -> Option<Request> {
    let (scene, device) = (request.scene.clone(), request.device.clone());
    let tables =
        Tables::with_lighting(&scene, look.lighting).and_then(|it| it.with_exposure(look.exposure));
    let tables = match &tables {
        Ok(tables) => tables,
        Err(error) => {
            reply(Reply { frame: Err(anyhow!("{error}")), target: request.target });
            return inbox.recv().ok();
        }
    };
    let mut painter = Painter::new(&scene, tables, device.clone(), look);
    while Arc::ptr_eq(&request.scene, &scene) && request.device.kind() == device.kind() {
        let Request { subject, samples, mut target, .. } = request;
        // The window would wait for ever if a panic ended this thread.
        let frame =
            catch_unwind(AssertUnwindSafe(|| painter.draw(subject, samples, target.as_mut())));
        reply(Reply { frame: frame.unwrap_or_else(|_| Err(anyhow!("drawing panicked"))), target });
        request = inbox.recv().ok()?;
    }
    Some(request)
}
