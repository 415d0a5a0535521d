// The browser's end of a call: the microphone and the speaker, joined to the server's WebSocket.

import { queryString, session } from "./session.js";

const BUTTERWORTH_Q = [0.51, 0.601, 0.9, 2.563]; // The four sections of an eighth-order filter.
const BAND_EDGE = 3500;

/** Returns the first filter. Web Audio takes a low-pass filter's Q in decibels. */
const lowPassInto = (destination) =>
  BUTTERWORTH_Q.reduce((next, q) => {
    const options = { type: "lowpass", frequency: BAND_EDGE, Q: 20 * Math.log10(q) };
    const filter = new BiquadFilterNode(destination.context, options);
    filter.connect(next);
    return filter;
  }, destination);

export class MicrophoneError extends Error {}

export class Line {
  #context = new AudioContext();
  #input;
  #socket;
  #microphone;
  #closed = false;

  /** `on` has `message(object)`, `level(0 to 1)` and `closed(cause)`. */
  constructor(on) {
    this.on = on;
  }

  async open(query, withMicrophone) {
    await this.#context.audioWorklet.addModule(new URL("worklet.js", import.meta.url));
    const mono = { channelCount: 1, channelCountMode: "explicit", outputChannelCount: [1] };
    const telephone = new AudioWorkletNode(this.#context, "telephone", mono);
    telephone.connect(lowPassInto(this.#context.destination));
    this.#input = lowPassInto(telephone);
    await this.useMicrophone(withMicrophone);
    if (this.#closed) return;

    const address = new URL(`v1/line${queryString(query)}`, location.href);
    address.protocol = address.protocol.replace("http", "ws");
    this.#socket = new WebSocket(address, ["ivr.line", `bearer.${session.secret}`]);
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onclose = () => this.close("lost");
    this.#socket.onmessage = ({ data }) => {
      if (typeof data === "string") this.on.message(JSON.parse(data));
      else telephone.port.postMessage(data);
    };
    telephone.port.onmessage = ({ data: frame }) => {
      this.#send(frame);
      this.on.level(Math.max(...frame) / 32767);
    };
  }

  /** Off gives the device back, so that the browser's own indicator tells the truth. */
  async useMicrophone(wanted) {
    const request = (this.#microphone = this.#reopen(this.#microphone, wanted));
    const stream = await request;
    if (stream && request === this.#microphone) {
      this.#context.createMediaStreamSource(stream).connect(this.#input);
    }
  }

  async #reopen(previous, wanted) {
    const stream = await previous?.catch(() => null); // Its failure went to whoever asked for it.
    stream?.getTracks().forEach((track) => track.stop());
    // The recogniser copes with noise better than with what a suppressor leaves of speech.
    const audio = { echoCancellation: true, noiseSuppression: false };
    if (!wanted || this.#closed) return null;
    return navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
      throw new MicrophoneError(error.message);
    });
  }

  tell(type, facts) {
    this.#send(JSON.stringify({ type, ...facts }));
  }

  /** The cause is "lost" unless this side chose to end the call. */
  close(cause = "hung_up") {
    if (this.#closed) return;
    this.#closed = true;
    this.useMicrophone(false);
    this.#socket?.close();
    this.#context.close();
    this.on.closed(cause);
  }

  #send(data) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(data);
  }
}
