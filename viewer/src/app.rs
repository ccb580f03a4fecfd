//! The event loop: input changes the session's wish, and frames come back from the worker.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glam::UVec2;
use lanepipe_device::{Choice, Gpu};
use lanepipe_scenes::output::Outputs;
use lanepipe_scenes::{CameraFile, Error, Scene, Size};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoopProxy};
use winit::window::{Window, WindowId};

use crate::input::{Action, HELP, Input};
use crate::painter::Subject;
use crate::picture::Picture;
use crate::present::{self, Present, Presenter};
use crate::session::{Attempt, Session};
use crate::worker::{Reply, Worker};
use crate::{Loader, Opening, inspect, overlay, rig};

/// How often held keys move the camera.
const FLIGHT_TICK: Duration = Duration::from_millis(8);

pub enum Event {
    Replied,
    Explained(Result<String>),
    /// With the number of the request to load.
    Loaded(u32, PathBuf, Box<Result<Scene>>),
}

pub struct App {
    session: Session,
    worker: Worker,
    /// What the worker is drawing, at what size, and whether it holds a mapped GL buffer.
    pending: Option<(Attempt, Size, bool)>,
    presenter: Option<Box<dyn Presenter>>,
    present: Present,
    falls_back: bool,
    input: Input,
    proxy: EventLoopProxy<Event>,
    load: Loader,
    loads: u32,
    tell: fn(&str),
    message: Option<String>,
    title: String,
    shows_overlay: bool,
    wants_picture: bool,
    is_explaining: bool,
    is_minimised: bool,
    is_covered: bool,
    failure: Option<anyhow::Error>,
}

impl App {
    pub fn new(opening: Opening, proxy: EventLoopProxy<Event>) -> Self {
        let Opening {
            path,
            scene,
            moment,
            camera,
            size,
            mode,
            look,
            device,
            falls_back,
            present,
            load,
            tell,
        } = opening;
        let waker = proxy.clone();
        Self {
            session: Session::new(
                path,
                scene,
                device,
                Subject { camera, size, mode, moment, compared: false },
            ),
            worker: Worker::start(look, move || drop(waker.send_event(Event::Replied))),
            pending: None,
            presenter: None,
            present,
            falls_back,
            input: Input::default(),
            proxy,
            load,
            loads: 0,
            tell,
            message: None,
            title: String::new(),
            shows_overlay: true,
            wants_picture: false,
            is_explaining: false,
            is_minimised: false,
            is_covered: false,
            failure: None,
        }
    }

    pub fn finish(self) -> Result<()> {
        self.failure.map_or(Ok(()), Err)
    }

    /// Ends the program with the error, if there is one.
    fn insist(&mut self, events: &ActiveEventLoop, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.failure.get_or_insert(error);
            events.exit();
        }
    }

    fn report(&mut self, outcome: Result<String>) {
        let message = outcome.unwrap_or_else(|error| format!("error: {error:#}"));
        (self.tell)(&message);
        self.message = Some(message);
        self.redraw_soon();
    }

    fn redraw_soon(&self) {
        self.presenter.iter().for_each(|presenter| presenter.window().request_redraw());
    }

    fn open_window(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let size = self.session.wish.subject.size;
        let attributes = Window::default_attributes()
            .with_title("lanepipe")
            .with_inner_size(PhysicalSize::new(size.width(), size.height()));
        let (presenter, why) =
            present::open(events, attributes, self.present, &self.session.device)?;
        (self.tell)(&format!("presenting through {}: {why}", presenter.name()));
        self.resize(presenter.window().inner_size());
        self.presenter = Some(presenter);
        Ok(())
    }

    fn resize(&mut self, PhysicalSize { width, height }: PhysicalSize<u32>) {
        let size = Size::new(width.min(Size::MAX_SIDE), height.min(Size::MAX_SIDE));
        self.is_minimised = size.is_err();
        self.session.wish.subject.size = size.unwrap_or(self.session.wish.subject.size);
        self.session.pace.note_move();
    }

    fn act(&mut self, events: &ActiveEventLoop, action: Action) {
        let session = &mut self.session;
        let subject = &mut session.wish.subject;
        match action {
            Action::Move(step) => {
                subject.camera = rig::moved(subject.camera, step, session.scene.bounds());
                return session.pace.note_move();
            }
            Action::Explain(_) if self.is_explaining => return,
            Action::Explain(pixel) => return self.start_explaining(pixel),
            Action::Show(mode) => session.show(mode),
            Action::Animate(_) if session.scene.animations().is_empty() => {
                return self.report(Ok("the scene has no animations".into()));
            }
            Action::Animate(control) => {
                subject.moment = session.player.control(control, subject.moment, &session.scene)
            }
            Action::ToggleComparison => subject.compared ^= true,
            Action::NextDevice => session.next_device(),
            Action::FirstView => subject.camera = session.first_camera,
            Action::ToggleOverlay => self.shows_overlay ^= true,
            Action::SavePicture => self.wants_picture = true,
            Action::SaveCamera => {
                let file = CameraFile::new(subject.camera, Some(subject.size));
                let origin = session.scene.origin();
                return self.report(save("json", |path| Ok(file.save_relative(path, origin)?)));
            }
            Action::Reload => return self.start_loading(self.session.path.clone()),
            Action::Quit => events.exit(),
        }
        self.message = None;
        self.redraw_soon();
    }

    fn start_loading(&mut self, path: PathBuf) {
        self.loads += 1;
        self.report(Ok(format!("loading {}", path.display())));
        let (number, load, proxy) = (self.loads, self.load.clone(), self.proxy.clone());
        std::thread::spawn(move || {
            let scene = load(&path).into();
            // Nobody listens once the window is closed.
            let _ = proxy.send_event(Event::Loaded(number, path, scene));
        });
    }

    fn start_explaining(&mut self, pixel: UVec2) {
        self.is_explaining = true;
        self.report(Ok(format!("following pixel {},{} on the emulator", pixel.x, pixel.y)));
        let Session { path, scene, wish, .. } = &self.session;
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (scene, subject, proxy) = (scene.clone(), wish.subject, self.proxy.clone());
        std::thread::spawn(move || {
            drop(
                proxy.send_event(Event::Explained(inspect::explain(&name, &scene, subject, pixel))),
            )
        });
    }

    fn accept(&mut self, Reply { frame, target }: Reply) {
        let (Some((attempt, size, _)), Some(presenter)) =
            (self.pending.take(), &mut self.presenter)
        else {
            return;
        };
        let is_in_target = frame.as_ref().is_ok_and(|frame| frame.pixels.is_none());
        let taken_back = target
            .map_or(Ok(()), |target| presenter.take_back(target, is_in_target.then_some(size)));
        match frame.and_then(|frame| taken_back.map(|()| frame)) {
            Ok(mut frame) => {
                if let Some(pixels) = frame.pixels.take() {
                    presenter.set_frame(Picture { size, pixels });
                }
                self.session.pace.learn(attempt.zoom, frame.added, frame.profile.total);
                self.session.shown = Some((attempt, frame));
                self.redraw_soon();
            }
            Err(error) => self.fail(attempt, error),
        }
    }

    fn fail(&mut self, attempt: Attempt, error: anyhow::Error) {
        let session = &mut self.session;
        session.failed = Some(attempt.wish);
        let is_lost = session.card.as_ref().is_some_and(Gpu::is_lost);
        let is_unfit = self.falls_back && error.chain().any(Error::blames_the_card);
        if session.device.kind() == Choice::Cuda && (is_lost || is_unfit) {
            session.next_device();
            self.report(Ok(format!("{error:#}; going on with the cpu")));
        } else {
            self.report(Err(error));
        }
    }

    /// Gives the worker its next frame, and does what has waited for the last one.
    fn advance(&mut self) -> Result<()> {
        let Self { session, presenter: Some(presenter), .. } = self else { return Ok(()) };
        let is_seen = !self.is_minimised && !self.is_covered;
        if self.pending.is_none() && is_seen {
            session.play_on();
        }
        if self.pending.is_none()
            && is_seen
            && let Some((attempt, mut request)) = session.next_request()?
        {
            if let Some(card) =
                session.card.as_ref().filter(|_| session.device.kind() == Choice::Cuda)
            {
                request.target = presenter.lend(card, attempt.wish.subject.size)?;
            }
            self.pending = Some((attempt, request.subject.size, request.target.is_some()));
            self.worker.requests.send(request).ok().context("the thread that draws has ended")?;
        }

        let state = if session.is_finished() { "" } else { " (drawing)" };
        let title = format!("{} - lanepipe{state}", session.path.display());
        if title != self.title {
            presenter.window().set_title(&title);
            self.title = title;
        }
        if self.wants_picture
            && session.is_sharp()
            && let Some(Picture { size, pixels }) = presenter.frame()
        {
            self.wants_picture = false;
            self.report(save("png", |path| {
                let mut files = Outputs::new();
                files.png(path, size, &pixels)?;
                Ok(files.commit()?)
            }));
        }
        Ok(())
    }

    fn redraw(&mut self) -> Result<()> {
        let Self { session, presenter: Some(presenter), is_minimised: false, .. } = self else {
            return Ok(());
        };
        let (window, mut panels) = (session.wish.subject.size, Vec::new());
        if self.shows_overlay {
            let mut status = session.status();
            status.insert(2, format!("through {}", presenter.name()));
            status.extend(self.message.clone());
            let scale = session.shown.as_ref().and_then(|(_, frame)| frame.scale.as_ref());
            panels =
                overlay::panels(&status, scale, &HELP, window, presenter.window().scale_factor());
        }
        presenter.show(
            window,
            session.shown.as_ref().map_or(1, |(attempt, _)| attempt.zoom),
            &panels,
        )
    }
}

/// Writes the first of `lanepipe-0001.EXTENSION` and its like that does not exist.
fn save(extension: &str, write: impl FnOnce(&PathBuf) -> Result<()>) -> Result<String> {
    let mut names =
        (1..).map(|number: u32| PathBuf::from(format!("lanepipe-{number:04}.{extension}")));
    let path = names.find(|path| !path.exists()).unwrap_or_default();
    write(&path).map(|()| format!("wrote {}", path.display()))
}

impl ApplicationHandler<Event> for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.presenter.is_none() {
            let opened = self.open_window(events);
            self.insist(events, opened);
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, event: Event) {
        match event {
            Event::Replied => {
                if let Ok(reply) = self.worker.replies.try_recv() {
                    self.accept(reply);
                }
            }
            Event::Loaded(number, path, scene) if number == self.loads => {
                let message = format!("loaded {}", path.display());
                let loaded = scene.map(|scene| self.session.replace_scene(path, scene));
                self.report(loaded.map(|()| message));
            }
            Event::Loaded(..) => {}
            Event::Explained(story) => {
                self.is_explaining = false;
                let title = |story: String| {
                    story.lines().for_each(self.tell);
                    format!(
                        "{}; the terminal has its way there",
                        story.lines().next().unwrap_or_default()
                    )
                };
                let message = story.map(title);
                self.report(message);
            }
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        // A window in which interop was refused may still have events under way.
        if self.presenter.as_ref().is_none_or(|presenter| presenter.window().id() != id) {
            return;
        }
        match event {
            WindowEvent::Resized(size) => self.resize(size),
            WindowEvent::Occluded(is_covered) => self.is_covered = is_covered,
            WindowEvent::DroppedFile(path) => self.start_loading(path),
            WindowEvent::RedrawRequested => {
                let drawn = self.redraw();
                self.insist(events, drawn);
            }
            _ => {
                let action = self.input.interpret(&event, self.session.wish.subject.size.height());
                action.into_iter().for_each(|action| self.act(events, action));
            }
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let flight = self.input.flight();
        flight.into_iter().for_each(|step| self.act(events, Action::Move(step)));
        // Read first: if the camera settles during `advance`, there must still be a wake-up.
        let wake_at =
            flight.map(|_| Instant::now() + FLIGHT_TICK).or(self.session.pace.settles_at());
        let advanced = self.advance();
        self.insist(events, advanced);
        events.set_control_flow(wake_at.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }

    /// A mapped buffer must be unmapped and unregistered here, before its GL context goes.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        if self.pending.is_some_and(|(.., holds_buffer)| holds_buffer) {
            drop(self.worker.replies.recv());
        }
        self.presenter = None;
    }
}
