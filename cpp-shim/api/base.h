// How strings and lists cross the boundary.

// Borrowed bytes, not terminated and not always UTF-8.
typedef struct PwStr {
  const char *data;
  size_t size;
} PwStr;

// Receives text in pieces.
typedef struct PwTextSink {
  void *state;
  void (*write)(void *state, PwStr piece);
} PwTextSink;

// Receives a list of pointers, one at a time.
typedef struct PwListSink {
  void *state;
  void (*push)(void *state, void *item);
} PwListSink;
