// A worker, because a browser slows a hidden tab's own timers to one a minute.
self.onmessage = (event) => setTimeout(() => self.postMessage(null), event.data);
