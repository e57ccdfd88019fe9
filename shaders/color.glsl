// How a linear colour goes to the colour attachment.

#include "srgb.glsl"

// Every blend mode takes its source multiplied by its alpha.
vec4 output_color(vec4 color) {
    if (BLENDED) return vec4(color.rgb, 1.0) * (color.a * pass.opacity);
    return ENCODE_SRGB ? vec4(to_srgb(color.rgb), color.a) : color;
}

// A material's alpha counts only if the material is translucent.
vec4 output_material(vec4 color) {
    return output_color(vec4(color.rgb, TRANSLUCENT ? color.a : 1.0));
}
