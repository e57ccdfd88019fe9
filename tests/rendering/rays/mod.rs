//! A ray caster that reads a scene's description and applies the documented meaning of each key.
//! It knows no plan, no depth buffer and no stencil. Colours are unlit, and it draws no lines.

mod check;

use std::sync::Arc;

use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, Vec2, Vec3, Vec4};
use zstencil::Size;
use zstencil::model::{Alpha, Material, Model, Texture};
use zstencil::plan::Blend;
use zstencil::scene::{Description, Light, Mask, Object, Section};

use crate::kit::{decode, position};

pub use check::{check, check_in};

/// A point of it is `origin + t * direction`. From a camera, `t` is distance along the view axis.
#[derive(Clone, Copy)]
struct Ray {
    origin: DVec3,
    direction: DVec3,
}

struct Triangle {
    corners: [DVec3; 3],
    uvs: [Vec2; 3],
    material: Material,
}

struct Body {
    object: Object,
    triangles: Vec<Triangle>,
    /// With no scale, and with it.
    pose: DAffine3,
    place: DAffine3,
    center: DVec3,
    radius: f64,
}

#[derive(Clone, Copy)]
struct Hit {
    t: f64,
    body: usize,
    /// On the side that the ray comes from.
    normal: DVec3,
    front: bool,
    color: Vec4,
}

/// What a ray finds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sight {
    pub light: Vec3,
    pub depth: f64,
    pub id: u32,
    /// Of the face, on the side that is seen.
    pub normal: DVec3,
}

/// A scene with its eye moved to the origin.
pub struct Rays {
    scene: Description,
    bodies: Vec<Body>,
    size: Size,
    /// Far smaller than anything in the scene, and far larger than rounding.
    tiny: f64,
    /// How far above a surface its rays to the lights start.
    pub shadow_lift: f64,
}

/// Magnifies a repeating texture.
fn sample(texture: &Texture, uv: Vec2) -> Vec4 {
    let size = Vec2::new(texture.image.width() as f32, texture.image.height() as f32);
    let at = uv * size - 0.5;
    let texel = |x, y| {
        let at = (at.floor() + Vec2::new(x, y)).rem_euclid(size);
        decode(texture.image.get_pixel(at.x as u32, at.y as u32).0)
    };
    let share = at - at.floor();
    let row = |y| texel(0.0, y).lerp(texel(1.0, y), share.x);
    row(0.0).lerp(row(1.0), share.y)
}

impl Body {
    fn new(object: &Object, eye: DVec3) -> Self {
        let [x, y, z] = object.rotation.to_array().map(f64::to_radians);
        let turn =
            DMat3::from_rotation_z(z) * DMat3::from_rotation_y(y) * DMat3::from_rotation_x(x);
        let posed = match object.pose {
            Some(rows) => DAffine3::from_mat4(DMat4::from_cols_array_2d(&rows).transpose()),
            None => DAffine3::from_mat3_translation(turn, object.position),
        };
        let pose = DAffine3::from_translation(-eye) * posed;
        let place = pose * DAffine3::from_scale(object.scale.factors());
        let shape = || Arc::new(Model::from(object.shape.unwrap().mesh()));
        let model = object.geometry.clone().unwrap_or_else(shape);
        let texture = object.texture.as_ref().map(|file| Arc::new(Texture::read(file).unwrap()));

        let mut triangles = Vec::new();
        for node in &model.nodes {
            let (mesh, place) = (&model.meshes[node.mesh], place * node.model_from_mesh);
            for primitive in &mesh.primitives {
                let material = object.color.map_or(primitive.material.clone(), |color| Material {
                    color: decode(color.0),
                    texture: texture.clone(),
                    alpha: Alpha::Blend,
                    ..primitive.material.clone()
                });
                for &[a, b, c] in &primitive.triangles {
                    let mirrored = place.matrix3.determinant() < 0.0;
                    let order = if mirrored { [a, c, b] } else { [a, b, c] }.map(|at| at as usize);
                    triangles.push(Triangle {
                        corners: order.map(|at| place.transform_point3(mesh.positions[at].into())),
                        uvs: order.map(|at| mesh.uvs.get(at).copied().unwrap_or_default()),
                        material: material.clone(),
                    });
                }
            }
        }
        let corners = || triangles.iter().flat_map(|triangle| triangle.corners);
        let center = corners().sum::<DVec3>() / corners().count() as f64;
        let radius = corners().map(|corner| corner.distance(center)).fold(0.0, f64::max);
        let mut object = object.clone();
        object.section.iter_mut().for_each(|section| section.point -= eye);
        Self { object, triangles, pose, place, center, radius }
    }

    fn hits(&self, body: usize, Ray { origin, direction }: Ray) -> Vec<Hit> {
        let mut hits = Vec::new();
        if (self.center - origin).reject_from(direction).length() > self.radius {
            return hits;
        }
        let facing = |normal: DVec3| normal.normalize() * -normal.dot(direction).signum();
        for Triangle { corners, uvs, material } in &self.triangles {
            let [a, b, c] = [corners[0] - origin, corners[1] - origin, corners[2] - origin];
            let weights = DVec3::new(
                direction.dot(b.cross(c)),
                direction.dot(c.cross(a)),
                direction.dot(a.cross(b)),
            );
            let front = weights.max_element() <= 0.0;
            if !(front || (weights.min_element() >= 0.0 && material.double_sided)) {
                continue;
            }
            let (normal, share) =
                ((b - a).cross(c - a), (weights / weights.element_sum()).as_vec3());
            let uv = uvs[0] * share.x + uvs[1] * share.y + uvs[2] * share.z;
            let texel = material.texture.as_ref().map_or(Vec4::ONE, |texture| sample(texture, uv));
            let color = match (material.color * texel, material.alpha) {
                (color, Alpha::Mask(cutoff)) if color.w < cutoff => continue,
                (color, Alpha::Blend) if material.color.w < 1.0 => color,
                (color, _) => color.with_w(1.0),
            };
            let t = normal.dot(a) / normal.dot(direction);
            hits.push(Hit { t, body, normal: facing(normal), front, color });
        }
        // A ray through an edge meets both of its triangles.
        hits.sort_by(|a, b| a.t.total_cmp(&b.t));
        hits.dedup_by(|a, b| a.front == b.front && (a.t - b.t).abs() < 1e-12 * a.t.abs());

        let planes = &self.object.section;
        let is_before =
            |plane: &Section, t: f64| plane.normal.dot(origin + direction * t - plane.point) >= 0.0;
        let cap = |(index, plane): (usize, &Section)| {
            let t = plane.normal.dot(plane.point - origin) / plane.normal.dot(direction);
            let beyond = |front| hits.iter().filter(|hit| hit.t > t && hit.front == front).count();
            let is_on_cut =
                (0..planes.len()).all(|other| other == index || is_before(&planes[other], t));
            let (color, normal) = (decode(plane.cap.unwrap().0), facing(plane.normal));
            (is_on_cut && beyond(false) != beyond(true)).then_some(Hit {
                t,
                body,
                normal,
                front: true,
                color,
            })
        };
        let caps: Vec<_> = planes.iter().enumerate().filter_map(cap).collect();
        hits.retain(|hit| planes.is_empty() || !planes.iter().all(|plane| is_before(plane, hit.t)));
        hits.extend(caps);
        hits.retain(|hit| hit.t > 0.0);
        hits
    }
}

impl Rays {
    pub fn new(scene: &Description, size: Size) -> Self {
        let eye = scene.camera.eye.unwrap();
        Self {
            bodies: scene.objects.iter().map(|object| Body::new(object, eye)).collect(),
            tiny: 1e-7 * eye.distance(scene.camera.target.unwrap()),
            shadow_lift: 0.0,
            scene: scene.clone(),
            size,
        }
    }

    /// `point` is in pixels, from the top left corner of the image.
    pub fn look(&self, point: DVec2) -> Sight {
        self.look_apart(point, point)
    }

    /// The solid surface at one point, under the translucent ones at another that is a hair away.
    pub fn look_apart(&self, solid: DVec2, translucent: DVec2) -> Sight {
        self.trace([solid, translucent].map(|it| self.ray(it)), self.scene.mirror_bounces)
    }

    /// Whether the object with this index would show at a point, if nothing hid it.
    pub fn covers(&self, index: usize, point: DVec2) -> bool {
        let (body, ray) = (&self.bodies[index], self.ray(point));
        let is_surface = body.object.visible && body.object.decal.is_none();
        is_surface && self.unmasked(&body.object, ray) && !body.hits(index, ray).is_empty()
    }

    fn ray(&self, point: DVec2) -> Ray {
        let (camera, extent) = (&self.scene.camera, self.size.extent());
        let forward = (camera.target.unwrap() - camera.eye.unwrap()).normalize();
        let right = forward.cross(camera.up.unwrap_or(DVec3::Y)).normalize();
        let sideways = |by: DVec2| right * by.x + forward.cross(right) * by.y;
        let from_middle = (point - extent / 2.0) / extent.y;
        let through = |by| Ray { origin: DVec3::ZERO, direction: forward + sideways(by) };
        match (camera.height, camera.intrinsics) {
            (Some(height), _) => Ray { origin: sideways(from_middle * height), direction: forward },
            (_, Some(k)) => {
                through((point - 0.5 - DVec2::new(k.cx, k.cy)) / DVec2::new(k.fx, k.fy))
            }
            _ => through(from_middle * 2.0 * (camera.fov.unwrap_or(45.0) / 2.0).to_radians().tan()),
        }
    }

    /// Where the ray meets the bodies that are drawn and are `wanted`.
    fn hits(&self, ray: Ray, wanted: impl Fn(&Object) -> bool) -> impl Iterator<Item = Hit> {
        (self.bodies.iter().enumerate())
            .filter(move |(_, body)| body.object.visible && wanted(&body.object))
            .flat_map(move |(index, body)| body.hits(index, ray))
    }

    fn unmasked(&self, object: &Object, ray: Ray) -> bool {
        let Some(mask @ (Mask::Inside(key) | Mask::Outside(key))) = &object.mask else {
            return true;
        };
        self.named(key).hits(0, ray).is_empty() == matches!(mask, Mask::Outside(_))
    }

    /// The solid or the translucent surfaces that a ray meets, from near to far.
    fn surfaces(&self, ray: Ray, solid: bool) -> Vec<Hit> {
        let all = self.hits(ray, |object| object.decal.is_none() && self.unmasked(object, ray));
        let mut hits: Vec<_> = all.filter(|hit| (hit.color.w == 1.0) == solid).collect();
        hits.sort_by(|a, b| a.t.total_cmp(&b.t));
        hits
    }

    /// The first ray finds the solid surface, and the second the translucent ones.
    fn trace(&self, rays: [Ray; 2], bounces: u32) -> Sight {
        let solid = self.surfaces(rays[0], true).into_iter().next();
        let mut veils = self.surfaces(rays[1], false);
        veils.retain(|veil| solid.is_none_or(|solid| veil.t < solid.t));
        let mut sight = match &solid {
            Some(hit) => self.shade(rays, hit, bounces),
            None => Sight { light: decode(self.scene.background.0).truncate(), ..Sight::default() },
        };
        for veil in veils.iter().rev() {
            sight.light = sight.light.lerp(veil.color.truncate(), veil.color.w);
        }
        for (index, body) in self.bodies.iter().enumerate() {
            let Some(ink) = body.object.xray.filter(|_| body.object.visible) else { continue };
            let nearest = body.hits(index, rays[0]).iter().map(|hit| hit.t).reduce(f64::min);
            let is_hidden = nearest.zip(solid).is_some_and(|(own, solid)| solid.t < own);
            if is_hidden && self.unmasked(&body.object, rays[0]) {
                sight.light = sight.light.lerp(decode(ink.0).truncate(), decode(ink.0).w);
            }
        }
        sight
    }

    fn named(&self, name: &str) -> &Body {
        self.bodies.iter().find(|body| body.object.name.as_deref() == Some(name)).unwrap()
    }

    /// Own colour, mirror or portal, decals, shadows.
    fn shade<'a>(&'a self, rays @ [ray, _]: [Ray; 2], hit: &Hit, bounces: u32) -> Sight {
        let object = &self.bodies[hit.body].object;
        let point = ray.origin + ray.direction * hit.t + hit.normal * self.tiny;
        let own = if object.depth_only { decode(self.scene.background.0) } else { hit.color };
        let mut light = own.truncate();
        // Each ray goes on from where it meets the surface's plane: just before that, or just past it.
        let onward = |Ray { origin, direction }, lift: f64| {
            let on_plane = point + hit.normal * (lift - self.tiny);
            origin + direction * hit.normal.dot(on_plane - origin) / hit.normal.dot(direction)
        };
        if let Some(share) = object.mirror.filter(|_| hit.front && bounces > 0) {
            let reflected = |ray| Ray {
                origin: onward(ray, self.tiny),
                direction: ray.direction.reflect(hit.normal),
            };
            light = light.lerp(self.trace(rays.map(reflected), bounces - 1).light, share);
        }
        if let Some(portal) = object.portal.as_ref().filter(|_| hit.front && bounces > 0) {
            let half_turn = DAffine3::from_rotation_z(std::f64::consts::PI);
            let through =
                self.named(&portal.to).pose * half_turn * self.bodies[hit.body].pose.inverse();
            let carried = |ray| Ray {
                origin: through.transform_point3(onward(ray, -self.tiny)),
                direction: through.transform_vector3(ray.direction),
            };
            light = self.trace(rays.map(carried), bounces - 1).light;
        }
        let on_it = |other: &Object| {
            other.decal.as_ref().is_some_and(|decal| Some(&decal.on) == object.name.as_ref())
                && self.unmasked(other, ray)
        };
        let color_of = |(index, body): (usize, &'a Body)| {
            let decal = body.object.decal.as_ref()?;
            if decal.project {
                let inside = body.place.inverse().transform_point3(point).abs().max_element() < 0.5;
                return (inside && hit.normal.dot(body.place.y_axis) > 0.0)
                    .then(|| (decal, decode(body.object.color.unwrap().0)));
            }
            let touches = |it: &Hit| it.front && (it.t - hit.t).abs() < 10.0 * self.tiny;
            Some((decal, body.hits(index, ray).into_iter().find(touches)?.color))
        };
        let all =
            self.bodies.iter().enumerate().filter(|(_, it)| it.object.visible && on_it(&it.object));
        let mut decals: Vec<_> = all.filter_map(color_of).collect();
        decals.sort_by_key(|(decal, _)| decal.layer);
        for (decal, color) in decals {
            let covered = match decal.blend {
                Blend::Over => color.truncate(),
                Blend::Multiply => light * color.truncate(),
                Blend::Add => light + color.truncate(),
            };
            light = light.lerp(covered, color.w).min(Vec3::ONE);
        }

        for lamp in &self.scene.lights {
            if let Some(strength) =
                lamp.volume_shadow.or(lamp.shadow_map).or(object.receives_shadow)
            {
                let lifted = point + hit.normal * self.shadow_lift;
                light *= if self.in_shadow(lifted, lamp) { 1.0 - strength } else { 1.0 };
            }
        }
        Sight { light, depth: hit.t, id: hit.body as u32 + 1, normal: hit.normal }
    }

    fn way_to(&self, light: &Light, point: DVec3) -> DVec3 {
        match light.position {
            Some(lamp) => lamp - self.scene.camera.eye.unwrap() - point,
            None => -light.direction.unwrap(),
        }
    }

    fn in_shadow(&self, origin: DVec3, light: &Light) -> bool {
        let direction = self.way_to(light, origin);
        let reach = if light.position.is_some() { 1.0 } else { f64::INFINITY };
        let casts = |object: &Object| {
            object.casts_shadow
                && object.decal.is_none()
                && object.color.is_none_or(|it| it.is_opaque())
        };
        self.hits(Ray { origin, direction }, casts).any(|hit| hit.t < reach && hit.color.w == 1.0)
    }

    pub fn center(&self, at: usize) -> DVec2 {
        DVec2::from(position(self.size, at).map(f64::from)) + 0.5
    }

    pub fn picture(&self) -> Vec<Sight> {
        (0..self.size.pixels()).map(|at| self.look(self.center(at))).collect()
    }
}
