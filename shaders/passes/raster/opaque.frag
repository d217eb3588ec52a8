layout(location = 0) flat in vec2 id;
layout(location = 0) out vec2 stored;

void main() { stored = id; }
