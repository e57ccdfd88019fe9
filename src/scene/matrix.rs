//! The 4x4 matrices of scene and camera files, and what is refused in one.

use glam::{DAffine3, DMat3, DMat4, DVec4};

use super::fault::{Fault, require};
use super::is_sane;

/// Four rows of four numbers, as NumPy prints a matrix. It takes column vectors, so the translation is its
/// last column, and its last row is `[0, 0, 0, 1]`.
pub type Rows = [[f64; 4]; 4];

/// The rows of a transform.
pub fn rows_of(transform: DAffine3) -> Rows {
    DMat4::from(transform).transpose().to_cols_array_2d()
}

/// The matrix of any rows, even those of a projection.
pub fn general(rows: &Rows) -> DMat4 {
    DMat4::from_cols_array_2d(rows).transpose()
}

pub fn affine(rows: &Rows) -> DAffine3 {
    DAffine3::from_mat4(general(rows))
}

/// A pose of an object may scale, shear and mirror, as those of a modelling program do, but not flatten.
pub fn check_invertible(key: &str, rows: &Rows) -> Result<(), Fault> {
    let DAffine3 { matrix3: DMat3 { x_axis, y_axis, z_axis }, translation } = affine(rows);
    require!(
        [x_axis, y_axis, z_axis, translation].into_iter().all(is_sane),
        key,
        "needs finite numbers below 1e15 in `{key}`"
    );
    require!(
        DVec4::from(rows[3]).abs_diff_eq(DVec4::W, 1e-6),
        key,
        "needs [0, 0, 0, 1] as the last row of `{key}`; is it transposed?"
    );
    let [x, y, z] = [x_axis, y_axis, z_axis].map(|axis| axis.normalize_or_zero());
    require!(
        x.cross(y).dot(z).abs() > 1e-9,
        key,
        "is flattened by `{key}`; give a matrix that has an inverse"
    );
    Ok(())
}

/// A camera may only rotate and move. The tolerance is for matrices that were printed with few digits.
pub fn check_rigid(key: &str, rows: &Rows) -> Result<(), Fault> {
    check_invertible(key, rows)?;
    let rotation = affine(rows).matrix3;
    require!(
        (rotation * rotation.transpose()).abs_diff_eq(DMat3::IDENTITY, 0.02)
            && rotation.determinant() > 0.0,
        key,
        "is scaled, sheared or mirrored by `{key}`; it may only rotate and move"
    );
    Ok(())
}
