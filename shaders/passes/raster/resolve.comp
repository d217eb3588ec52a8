// Shades each thing that a pixel's samples show, once, and mixes them by their share.
#include "passes/raster/grid.glsl"
#include "passes/raster/shading.glsl"
#include "passes/raster/volumes.glsl"

layout(local_size_x = TILE_WIDTH, local_size_y = TILE_HEIGHT) in;

const vec3 OUTLINE_COLOR = vec3(1.0, 0.36, 0.02);

uvec2 idAt(ivec2 pixel, uint index) {
    return unpackId(texelFetch(visibilityImage, pixel, int(index % SAMPLES)).xy);
}

bool isSelected(uvec2 id) { return id.x != NOTHING && id.x != LINE && fetchSelectedRows(id.y) != 0u; }

float outlineAt(ivec2 pixel, uvec2 id) {
    if (id.x == LINE || isSelected(id)) return 0.0;
    float near = 0.0;
    for (uint tap = 0u; tap < 12u; tap++) {
        float turn = float(tap) * PI / 6.0;
        ivec2 other = pixel + ivec2(round(1.25 * raster.stroke * vec2(cos(turn), sin(turn))));
        if (isSelected(idAt(clamp(other, ivec2(0), camera.size - 1), 0u))) near += 0.5;
    }
    return min(near, 1.0);
}

// Data is shown without the display's curve, so what is drawn over it needs that beforehand.
vec3 markColor(vec3 color) { return showsData() ? linearToSrgb(color) : color; }

vec3 displayOrder(vec3 color) { return raster.swapRedBlue != 0u ? color.bgr : color; }

vec3 resolved(ivec2 pixel, uvec2 found[4], vec3 beneath) {
    vec2 middle = vec2(pixel) + 0.5;
    Grid grid;
    if (HAS_GRID != 0u) grid = gridAt(middle);
    vec3 total = vec3(0.0);
    for (uint left = (1u << SAMPLES) - 1u; left != 0u;) {
        uvec2 id = (left & 1u) != 0u   ? found[0]
                   : (left & 2u) != 0u ? found[1]
                   : (left & 4u) != 0u ? found[2]
                                       : found[3];
        vec3 offsets = vec3(0.0);
        for (uint index = 0u; index < SAMPLES; index++) {
            if (found[index] != id) continue;
            left &= ~(1u << index);
            offsets += vec3(sampleOffset(index), 1.0);
        }
        vec3 color = beneath;
        if (id.x == LINE) {
            color = markColor(loadSegment(id.y).color);
        } else if (SHADING != SHADING_MARKS) {
            vec2 covered = middle + offsets.xy / offsets.z;
            Ray ray = rayThrough(covered);
            float distance = INFINITE;
            if (id.x == NOTHING) color = backdrop(ray, middle);
            else color = surfaceColor(id, ray, covered, distance);
            if (HAS_GRID != 0u) color = withGrid(color, grid, ray, distance);
            if (HAS_VOLUMES) color = withVolumes(color, ray, distance);
        }
        total += color * offsets.z;
    }
    return total / float(SAMPLES);
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (pixel.x >= camera.size.x || pixel.y >= camera.size.y) return;
    uint at = uint(pixel.y * camera.size.x + pixel.x);
    uvec2 found[4] = uvec2[4](idAt(pixel, 0u), idAt(pixel, 1u), idAt(pixel, 2u), idAt(pixel, 3u));
    if (SHADING == SHADING_MASK) {
        canvas[at] = isSelected(found[0]) ? NONE : 0u;
        return;
    }
    if (SHADING == SHADING_LINES) {
        vec4 total = vec4(0.0);
        for (uint index = 0u; index < SAMPLES; index++) {
            if (found[index].x == LINE) total += vec4(loadSegment(found[index].y).color, 1.0);
        }
        canvas[at] =
            packUnorm4x8(vec4(linearToSrgb(total.rgb / max(total.a, 1.0)), total.a / float(SAMPLES)));
        return;
    }
    vec3 beneath =
        SHADING == SHADING_MARKS ? srgbToLinear(displayOrder(unpackUnorm4x8(canvas[at]).rgb)) : vec3(0.0);
    vec3 color = resolved(pixel, found, beneath);
    if (HAS_SELECTION != 0u) color = mix(color, markColor(OUTLINE_COLOR), outlineAt(pixel, found[0]));
    if (raster.isLinear != 0u) {
        canvas[3u * at] = floatBitsToUint(color.r);
        canvas[3u * at + 1u] = floatBitsToUint(color.g);
        canvas[3u * at + 2u] = floatBitsToUint(color.b);
    } else {
        canvas[at] = packUnorm4x8(vec4(displayOrder(showsData() ? color : linearToSrgb(color)), 1.0));
    }
}
