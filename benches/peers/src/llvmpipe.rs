//! Mesa's llvmpipe, drawing `gl_PrimitiveID` and reversed-Z depth.

use anyhow::{Error, Result, ensure};
use glam::{DMat4, DVec4};
use glow::HasContext;
use lanepipe_scenes::{Camera, Scene, Size};
use lanepipe_viewer::gl::Headless;

const VERTEX: &str = "#version 330
uniform mat4 to_clip;
layout(location = 0) in vec3 position;
void main() { gl_Position = to_clip * vec4(position, 1); }";

const FRAGMENT: &str = "#version 330
out uint id;
void main() { id = uint(gl_PrimitiveID); }";

/// Its GL objects go with its context.
pub struct Llvmpipe {
    headless: Headless,
    size: Size,
    indices: i32,
}

impl Llvmpipe {
    pub fn new(scene: &Scene, camera: Camera, size: Size) -> Result<Self> {
        let headless = Headless::open(|gl| {
            // SAFETY: the context is current.
            let renderer = unsafe { gl.get_parameter_string(glow::RENDERER) };
            ensure!(renderer.contains("llvmpipe"), "EGL has no llvmpipe; install Mesa");
            Ok(())
        })?;
        let (gl, width, height) = (&headless.gl, size.width() as i32, size.height() as i32);
        // SAFETY: the context is current, and all data goes in as slices.
        unsafe {
            gl.bind_framebuffer(
                glow::FRAMEBUFFER,
                Some(gl.create_framebuffer().map_err(Error::msg)?),
            );
            for (format, place) in [
                (glow::R32UI, glow::COLOR_ATTACHMENT0),
                (glow::DEPTH_COMPONENT32F, glow::DEPTH_ATTACHMENT),
            ] {
                let image = Some(gl.create_renderbuffer().map_err(Error::msg)?);
                gl.bind_renderbuffer(glow::RENDERBUFFER, image);
                gl.renderbuffer_storage(glow::RENDERBUFFER, format, width, height);
                gl.framebuffer_renderbuffer(glow::FRAMEBUFFER, place, glow::RENDERBUFFER, image);
            }
            gl.bind_vertex_array(Some(gl.create_vertex_array().map_err(Error::msg)?));
            let (positions, indices) =
                (bytemuck::cast_slice(scene.positions()), bytemuck::cast_slice(scene.triangles()));
            for (target, bytes) in
                [(glow::ARRAY_BUFFER, positions), (glow::ELEMENT_ARRAY_BUFFER, indices)]
            {
                gl.bind_buffer(target, Some(gl.create_buffer().map_err(Error::msg)?));
                gl.buffer_data_u8_slice(target, bytes, glow::STATIC_DRAW);
            }
            gl.enable_vertex_attrib_array(0);
            gl.vertex_attrib_pointer_f32(0, 3, glow::FLOAT, false, 0, 0);

            let program = gl.create_program().map_err(Error::msg)?;
            for (kind, source) in [(glow::VERTEX_SHADER, VERTEX), (glow::FRAGMENT_SHADER, FRAGMENT)]
            {
                let shader = gl.create_shader(kind).map_err(Error::msg)?;
                gl.shader_source(shader, source);
                gl.compile_shader(shader);
                gl.attach_shader(program, shader);
            }
            gl.link_program(program);
            ensure!(gl.get_program_link_status(program), gl.get_program_info_log(program));
            gl.use_program(Some(program));
            let matrix = to_clip(camera, size).as_mat4().to_cols_array();
            gl.uniform_matrix_4_f32_slice(
                gl.get_uniform_location(program, "to_clip").as_ref(),
                false,
                &matrix,
            );
            gl.viewport(0, 0, width, height);
            gl.enable(glow::DEPTH_TEST);
            gl.depth_func(glow::GREATER);
        }
        Ok(Self { headless, size, indices: (3 * scene.triangles().len()).try_into()? })
    }

    pub fn draw(&self) -> Result<()> {
        let gl = &self.headless.gl;
        // SAFETY: the context is current, and a scene's indices are in range.
        let error = unsafe {
            gl.clear_buffer_u32_slice(glow::COLOR, 0, &[u32::MAX; 4]);
            gl.clear_buffer_f32_slice(glow::DEPTH, 0, &[0.0]);
            gl.draw_elements(glow::TRIANGLES, self.indices, glow::UNSIGNED_INT, 0);
            gl.finish();
            gl.get_error()
        };
        ensure!(error == glow::NO_ERROR, "OpenGL error {error:#x}");
        Ok(())
    }

    pub fn ids(&self) -> Vec<u32> {
        let mut ids = vec![0; self.size.pixels()];
        let (width, height) = (self.size.width() as i32, self.size.height() as i32);
        let target = glow::PixelPackData::Slice(Some(bytemuck::cast_slice_mut(&mut ids)));
        // SAFETY: the context is current, and the slice has the image's size.
        unsafe {
            self.headless.gl.read_pixels(
                0,
                0,
                width,
                height,
                glow::RED_INTEGER,
                glow::UNSIGNED_INT,
                target,
            )
        };
        ids
    }
}

/// Upside down, so that GL's first row is the top one. Depth runs from 1 at the near plane to -1.
fn to_clip(camera: Camera, size: Size) -> DMat4 {
    let view = camera.view(size);
    let along = |axis: glam::DVec3| axis.extend(-axis.dot(camera.eye().as_dvec3()));
    let [x, y, distance] = camera.axes().map(along);
    let (near, far) = (f64::from(camera.near()), f64::from(camera.far()));
    let (w, z) = if view.is_orthographic() {
        (DVec4::W, DVec4::W * (far + near) - distance * 2.0)
    } else {
        (distance, DVec4::W * 2.0 * far * near - distance * (far + near))
    };
    let scale = view.scale.as_dvec2();
    DMat4::from_cols(x * scale.x, y * -scale.y, z / (far - near), w).transpose()
}
