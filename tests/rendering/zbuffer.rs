//! A software z-buffer that runs a plan by the rules of the Vulkan specification, for unlit colours.
//!
//! Where the specification leaves the outcome open, on the edge of a triangle or between two depths
//! that only rounding separates, it marks the pixel as doubtful. Every other pixel has one answer.

use std::cmp::Ordering;

use ash::vk::{self, CompareOp, StencilOp};
use glam::{DMat3, DVec3, DVec4, Vec4};
use zstencil::Frame;
use zstencil::geometry::Rect;
use zstencil::inspect::Outcome;
use zstencil::plan::{self, Blend, Clear, CopyDepth, Cull, DepthMode, Draws, Paint, Pass, Plan};

use crate::kit::{alike, decode, encode, judge};
use crate::support::{has_coarse_grid, snapping};

/// A depth, and how far a device's may be from it.
#[derive(Clone, Copy, Debug)]
pub struct Depth {
    pub value: f64,
    pub slack: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Values {
    pub color: [u8; 4],
    pub depth: Depth,
    pub stencil: u8,
}

/// What one object of one pass did to a pixel.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub pass: usize,
    pub id: u32,
    pub outcome: Outcome,
    pub after: Values,
}

#[derive(Clone)]
pub struct Pixel {
    pub now: Values,
    pub doubtful: bool,
    pub history: Vec<Step>,
    snapshot: Depth,
    backup: Depth,
}

#[derive(Clone, Copy)]
struct Fragment {
    id: u32,
    color: Vec4,
    front: bool,
    depth: Depth,
}

pub struct ZBuffer<'a> {
    plan: &'a Plan,
    passes: Vec<&'a Pass>,
    pub pixels: Vec<Pixel>,
}

impl Depth {
    fn exact(value: f32) -> Self {
        Self { value: value.into(), slack: 0.0 }
    }

    /// The same arithmetic gives the same depth on a device too, so equal values are not in doubt.
    fn too_close_to(self, other: Self) -> bool {
        self.value != other.value && (self.value - other.value).abs() <= self.slack + other.slack
    }

    pub fn allows(self, found: f64) -> bool {
        (self.value - found).abs() <= self.slack + 5e-7
    }
}

fn holds(op: CompareOp, order: Ordering) -> bool {
    match op {
        CompareOp::NEVER => false,
        CompareOp::LESS => order.is_lt(),
        CompareOp::EQUAL => order.is_eq(),
        CompareOp::LESS_OR_EQUAL => order.is_le(),
        CompareOp::GREATER => order.is_gt(),
        CompareOp::NOT_EQUAL => order.is_ne(),
        CompareOp::GREATER_OR_EQUAL => order.is_ge(),
        _ => true,
    }
}

fn operate(op: StencilOp, stored: u8, reference: u8) -> u8 {
    match op {
        StencilOp::ZERO => 0,
        StencilOp::REPLACE => reference,
        StencilOp::INCREMENT_AND_CLAMP => stored.saturating_add(1),
        StencilOp::DECREMENT_AND_CLAMP => stored.saturating_sub(1),
        StencilOp::INVERT => !stored,
        StencilOp::INCREMENT_AND_WRAP => stored.wrapping_add(1),
        StencilOp::DECREMENT_AND_WRAP => stored.wrapping_sub(1),
        _ => stored,
    }
}

fn paint(pass: &Pass, own: Vec4, stored: &mut [u8; 4]) {
    let source = if let Paint::Flat(color) = pass.color.paint { color } else { own };
    let rgb = source.truncate();
    let alpha = source.w * pass.color.opacity;
    let below = decode(*stored).truncate();
    let result = encode(match pass.color.blend {
        None => rgb,
        Some(Blend::Over) => below.lerp(rgb, alpha),
        Some(Blend::Multiply) => below.lerp(below * rgb, alpha),
        Some(Blend::Add) => below + rgb * alpha,
    });
    for channel in (0..3).filter(|channel| pass.color.write_mask.as_raw() >> channel & 1 == 1) {
        stored[channel] = result[channel];
    }
}

impl<'a> ZBuffer<'a> {
    pub fn run(plan: &'a Plan) -> Self {
        assert!(plan.samples == 1 && plan.mapping.mode != DepthMode::Linear);
        let far = Depth::exact(if plan.mapping.mode == DepthMode::Reversed { 0.0 } else { 1.0 });
        let now = Values { color: encode(plan.background.truncate()), depth: far, stencil: 0 };
        let empty = Pixel { now, doubtful: false, history: Vec::new(), snapshot: far, backup: far };
        let mut this =
            Self { plan, passes: plan.passes(), pixels: vec![empty; plan.size.pixels()] };
        let mut numbers = 0..;
        for step in plan.flat_steps() {
            match step {
                plan::Step::Draw(_) => this.pass(numbers.next().unwrap()),
                plan::Step::Clear(clear) => this.clear(clear),
                &plan::Step::Copy(direction, area) => this.copy(direction, area),
                other => panic!("no technique writes {other:?}"),
            }
        }
        this
    }

    fn inside(&self, rect: Rect) -> impl Iterator<Item = (usize, DVec3)> + use<> {
        let width = self.plan.size.width;
        let pixel = move |x: u32, y: u32| {
            ((y * width + x) as usize, DVec3::new(f64::from(x) + 0.5, f64::from(y) + 0.5, 1.0))
        };
        (rect.top..rect.bottom).flat_map(move |y| (rect.left..rect.right).map(move |x| pixel(x, y)))
    }

    fn copy(&mut self, direction: CopyDepth, area: Rect) {
        for (at, _) in self.inside(area) {
            let Pixel { now, snapshot, backup, .. } = &mut self.pixels[at];
            match direction {
                CopyDepth::ToSnapshot => *snapshot = now.depth,
                CopyDepth::ToBackup => *backup = now.depth,
                CopyDepth::FromBackup => now.depth = *backup,
            }
        }
    }

    fn clear(&mut self, clear: &Clear) {
        for (at, _) in self.inside(clear.area) {
            let now = &mut self.pixels[at].now;
            now.color = clear.color.map_or(now.color, |color| encode(color.truncate()));
            now.depth = clear.depth.map_or(now.depth, Depth::exact);
            now.stencil = clear.stencil.unwrap_or(now.stencil);
        }
    }

    fn pass(&mut self, number: usize) {
        let pass = self.passes[number];
        let plain = Fragment { id: 0, color: Vec4::ONE, front: true, depth: Depth::exact(0.0) };
        match &pass.draws {
            Draws::FullScreenTriangle(depth) => {
                for (at, _) in self.inside(pass.scissor) {
                    self.test_and_set(
                        number,
                        at,
                        Fragment { depth: Depth::exact(*depth), ..plain },
                    );
                }
            }
            Draws::Volume(volume) => {
                for triangle in &volume.triangles {
                    let corners = triangle.map(|at| volume.points[at as usize].as_dvec4());
                    self.triangle(number, corners, false, plain);
                }
            }
            Draws::Meshes(draws) => {
                for (draw, instance) in
                    draws.iter().flat_map(|draw| draw.instances.iter().map(move |it| (draw, it)))
                {
                    let alpha = if draw.material.translucent { instance.color.w } else { 1.0 };
                    let color = instance.color.with_w(alpha);
                    let matrix = instance.matrix().as_dmat4();
                    for triangle in draw.triangles() {
                        let corners = triangle.map(|at| matrix * draw.mesh.point(at).extend(1.0));
                        let fragment = Fragment { id: instance.id, color, ..plain };
                        self.triangle(number, corners, draw.hide_back, fragment);
                    }
                }
            }
            _ => panic!("the software z-buffer draws no lines and no outlines"),
        }
    }

    /// Rasterizes in homogeneous coordinates, where each edge and each clipping plane is a linear
    /// function of the pixel, so no triangle needs cutting.
    fn triangle(&mut self, number: usize, eye: [DVec4; 3], hide_back: bool, fragment: Fragment) {
        let (pass, half) = (self.passes[number], self.plan.size.extent() / 2.0);
        let clip = eye.map(|corner| pass.transform.clip_from_eye.as_dmat4() * corner);
        let [a, b, c] = clip.map(|p| DVec3::new((p.x + p.w) * half.x, (p.y + p.w) * half.y, p.w));
        let corners = DMat3::from_cols(a, b, c);
        let front = (corners.determinant() > 0.0) == (pass.front_face == vk::FrontFace::CLOCKWISE);
        let face = if front { vk::CullModeFlags::FRONT } else { vk::CullModeFlags::BACK };
        let culled = match pass.cull {
            Cull::Mode(mode) => mode.contains(face),
            Cull::Unseen => hide_back && !front,
        };
        if culled || corners.determinant() == 0.0 {
            return;
        }

        let across = corners.inverse().transpose();
        let z = across * DVec3::from(clip.map(|corner| corner.z));
        let mut limits = vec![across.x_axis, across.y_axis, across.z_axis];
        if !pass.depth_clamp && (z.x, z.y) != (0.0, 0.0) {
            limits.extend([z, DVec3::Z - z]);
        }
        if let Some(plane) = pass.clip_plane {
            limits.push(across * DVec3::from(eye.map(|corner| plane.as_dvec4().dot(corner))));
        }
        limits.iter_mut().for_each(|limit| *limit /= limit.truncate().length());

        let mut rect = pass.scissor;
        if a.z.min(b.z).min(c.z) > 0.0 {
            let [a, b, c] = [a, b, c].map(|corner| corner.truncate() / corner.z);
            rect = rect.intersection(Rect::covering(a.min(b).min(c), a.max(b).max(c)));
        }
        // A centre so near to an edge, in pixels, may fall on either side once vertices are snapped.
        let near_edge = snapping(1.0, 1.0 / 64.0);
        for (at, center) in self.inside(rect) {
            let margin = limits.iter().map(|limit| limit.dot(center)).fold(f64::MAX, f64::min);
            self.pixels[at].doubtful |= margin.abs() < near_edge;
            if margin >= 0.0 {
                let depth = self.depth(pass, z, center);
                self.test_and_set(number, at, Fragment { front, depth, ..fragment });
            }
        }
    }

    /// The viewport's range, the bias and the clamp, applied to the plane `z` at a pixel.
    fn depth(&self, pass: &Pass, z: DVec3, center: DVec3) -> Depth {
        let ([low, high], bias) = (pass.depth.range.map(f64::from), pass.depth.bias);
        let (value, slope) =
            (low + (high - low) * z.dot(center), (z.truncate() * (high - low)).abs());
        let unit = match self.plan.format.fixed_bits() {
            Some(bits) => 0.5_f64.powi(bits as i32),
            None => value.abs() * 0.5_f64.powi(23),
        };
        let [constant, factor, clamp] = [bias.constant, bias.slope, bias.clamp].map(f64::from);
        let offset = match constant * unit + factor * slope.max_element() {
            offset if clamp > 0.0 => offset.min(clamp),
            offset if clamp < 0.0 => offset.max(clamp),
            offset => offset,
        };
        // A device may choose a unit twice as large, and either measure of the slope.
        let choice = constant.abs() * unit + factor.abs() * (slope.length() - slope.max_element());
        let slack = choice + 4.0 * unit + slope.element_sum() * snapping(1.0, 1.0 / 200.0);
        let beyond = value + offset < -slack || value + offset > 1.0 + slack;
        Depth { value: (value + offset).clamp(0.0, 1.0), slack: if beyond { 0.0 } else { slack } }
    }

    fn test_and_set(&mut self, number: usize, at: usize, fragment: Fragment) {
        let (pass, pixel) = (self.passes[number], &mut self.pixels[at]);
        if pass.peel {
            pixel.doubtful |= fragment.depth.too_close_to(pixel.snapshot);
            let reversed = self.plan.mapping.mode == DepthMode::Reversed;
            let nearer = if reversed { Ordering::Greater } else { Ordering::Less };
            let order = fragment.depth.value.total_cmp(&pixel.snapshot.value);
            if order != nearer && !(pass.peel_keeps_ties && order.is_eq()) {
                return;
            }
        }
        let stencil = pass.stencil_back.filter(|_| !fragment.front).unwrap_or(pass.stencil);
        let (now, mask, test) = (&mut pixel.now, stencil.compare_mask, pass.depth.compare_op);
        let (outcome, op) =
            if holds(stencil.compare_op, (stencil.reference & mask).cmp(&(now.stencil & mask))) {
                let decides = ![CompareOp::ALWAYS, CompareOp::NEVER].contains(&test);
                pixel.doubtful |= decides && fragment.depth.too_close_to(now.depth);
                match holds(test, fragment.depth.value.total_cmp(&now.depth.value)) {
                    true => (Outcome::Passed, stencil.pass_op),
                    false => (Outcome::DepthFailed, stencil.depth_fail_op),
                }
            } else {
                (Outcome::StencilFailed, stencil.fail_op)
            };
        let written = operate(op, now.stencil, stencil.reference);
        now.stencil = written & stencil.write_mask | now.stencil & !stencil.write_mask;
        if outcome == Outcome::Passed {
            now.depth = if pass.depth.write { fragment.depth } else { now.depth };
            if !pass.color.write_mask.is_empty() {
                paint(pass, fragment.color, &mut now.color);
            }
        }

        // An object's entry tells how far its best fragment got.
        let id = fragment.id;
        let outcome = match pixel.history.pop_if(|last| (last.pass, last.id) == (number, id)) {
            Some(last) if last.outcome == Outcome::Passed || outcome == Outcome::StencilFailed => {
                last.outcome
            }
            _ => outcome,
        };
        pixel.history.push(Step { pass: number, id, outcome, after: *now });
    }

    #[track_caller]
    pub fn assert_matches(&self, case: &str, frame: &Frame) {
        let doubtful = self.pixels.iter().filter(|pixel| pixel.doubtful).count();
        assert!(
            doubtful < self.pixels.len() * if has_coarse_grid() { 3 } else { 1 } / 4,
            "{case}: {doubtful} pixels prove nothing"
        );
        let expected: Vec<_> = self.pixels.iter().map(|pixel| pixel.now.color).collect();
        judge(case, &expected, frame, |at| {
            let (Pixel { now, doubtful, .. }, mapping) = (&self.pixels[at], self.plan.mapping);
            let depth = match frame.depth[at] {
                0.0 => mapping.far_depth().into(),
                distance => mapping.depth(distance.into()),
            };
            let (color, stencil) = (frame.color[at], frame.stencil[at]);
            let agrees =
                alike(color, now.color) && stencil == now.stencil && now.depth.allows(depth);
            (!agrees && !doubtful).then(|| format!("{color:?}, {depth}, {stencil}, not {now:?}"))
        });
    }
}
