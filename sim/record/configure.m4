dnl What the recorder and the x86 decoder need.
