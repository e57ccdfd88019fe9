// Between linear light and the sRGB values that an image stores.

// The sRGB curve, fitted with square roots, which cost a CPU far less than pow() does. It is within
// a hundredth of an 8-bit step.
vec3 to_srgb(vec3 linear) {
    vec3 root = sqrt(linear), fourth_root = sqrt(root);
    vec3 curve = (0.196146 - 0.335473 * root) * fourth_root + (1.122656 * root + (0.081319 * linear - 0.064613));
    return mix(curve, 12.92 * linear, lessThan(linear, vec3(0.0031308)));
}

vec3 from_srgb(vec3 encoded) {
    return mix(pow((encoded + 0.055) / 1.055, vec3(2.4)), encoded / 12.92, lessThan(encoded, vec3(0.04045)));
}
