// The world's ground grid and axes, found for each pixel from its ray, so that they never fight with a floor.
#include "lib/math.glsl"
#include "passes/raster/view.glsl"

const vec3 GRID_COLOR = vec3(0.42), X_COLOR = vec3(0.9, 0.06, 0.08), Y_COLOR = vec3(0.2, 0.7, 0.03),
           Z_COLOR = vec3(0.04, 0.25, 0.95);

struct Grid {
    vec4 ground;   // colour and opacity
    float upright; // the opacity of the Y axis
    float uprightDistance;
};

// From the camera to where a ray meets the ground, and how far along the ray that is.
vec3 groundPoint(Ray ray) {
    vec3 origin = ray.origin - eye();
    float t = -(raster.gridPlace.y + origin.y) / (abs(ray.direction.y) > 1e-9 ? ray.direction.y : 1e-9);
    return vec3(origin.xz + t * ray.direction.xz, t);
}

vec2 strokeAt(vec2 away, vec2 perPixel, float width) {
    return clamp(0.5 * (width + 1.0) - abs(away) / perPixel, 0.0, 1.0);
}

// Lines fade out before they come close enough on screen to shimmer.
float gridLines(vec2 point, vec2 perPixel, float cell) {
    vec2 lines = strokeAt((fract(point / cell + 0.5) - 0.5) * cell, perPixel, 0.6 * raster.stroke);
    lines *= smoothstep(2.0, 12.0, cell / perPixel / raster.stroke);
    return max(lines.x, lines.y);
}

float gridFade(float distance) { return 1.0 - smoothstep(0.1, 1.0, distance / raster.gridReach); }

vec4 groundAt(Ray ray, vec2 pixel) {
    vec3 point = groundPoint(ray);
    if (point.z <= ray.start || point.z >= ray.end) return vec4(0.0);
    vec2 right = groundPoint(rayThrough(pixel + vec2(1.0, 0.0))).xy - point.xy;
    vec2 down = groundPoint(rayThrough(pixel + vec2(0.0, 1.0))).xy - point.xy;
    vec2 perPixel = max(sqrt(right * right + down * down), 1e-30), inGrid = point.xy + raster.gridPlace.xz;
    float lines =
        max(max(0.35 * (1.0 - raster.gridBlend) * gridLines(inGrid, perPixel, raster.gridCell),
                mix(0.7, 0.35, raster.gridBlend) * gridLines(inGrid, perPixel, 10.0 * raster.gridCell)),
            0.7 * gridLines(inGrid, perPixel, 100.0 * raster.gridCell));
    vec2 axes = strokeAt(point.xy + raster.axesPlace, perPixel, raster.stroke);
    vec4 ground = mix(mix(vec4(GRID_COLOR, lines), vec4(Z_COLOR, 1.0), axes.x), vec4(X_COLOR, 1.0), axes.y);
    float away = isOrthographic() ? length(point.xy - groundPoint(Ray(eye(), 0.0, ray.direction, 0.0)).xy)
                                  : length(point.xy);
    return vec4(ground.rgb, ground.a * gridFade(away));
}

Grid gridAt(vec2 pixel) {
    Ray ray = rayThrough(pixel);
    vec3 origin = ray.origin - eye() + vec3(raster.axesPlace.x, raster.gridPlace.y, raster.axesPlace.y);
    float t = -dot(origin.xz, ray.direction.xz) / max(dot(ray.direction.xz, ray.direction.xz), 1e-12);
    vec3 closest = origin + t * ray.direction;
    float upright = 0.0;
    if (t > ray.start && t < ray.end && closest.y > 0.0) {
        upright = strokeAt(vec2(length(closest.xz)), vec2(pixelWidth(t)), raster.stroke).x *
                  gridFade(isOrthographic() ? closest.y : max(t, 4.0 * closest.y));
    }
    return Grid(groundAt(ray, pixel), upright, t);
}

// `distance` is that of the surface which the ray met.
vec3 withGrid(vec3 color, Grid grid, Ray ray, float distance) {
    float startHeight = raster.gridPlace.y + ray.origin.y - eye().y,
          height = startHeight + distance * ray.direction.y;
    if (distance == INFINITE || height * sign(startHeight) < 0.25 * pixelWidth(distance))
        color = mix(color, grid.ground.rgb, grid.ground.a);
    return grid.uprightDistance < distance ? mix(color, Y_COLOR, grid.upright) : color;
}
