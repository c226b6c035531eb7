// The button that starts training, and the dialog that shows the progress and then the report.

/* global byId, element, notify -- from review/scripts/words.js */
/* global TOKEN, callServer -- from server.js */

const POLL_MILLISECONDS = 1000;
// The dialog's title for each state of the training.
const TRAINING_TITLES = {
  idle: "The last report",
  running: "Training",
  done: "The model is trained",
  failed: "Training failed",
};

/** Starts and stops training, and polls the server while training runs. */
class TrainingPanel {
  #dialog = byId("training");
  // The server's latest reply, as training.py writes it.
  #status = { state: "idle" };
  #hasAnswers = false;
  #pollTimer;

  /** @param {Saver} saver - Training starts only once this has saved every answer. */
  constructor(saver) {
    byId("train").addEventListener("click", async () => {
      if (!this.#isRunning) {
        await saver.flush();
        await this.#request("/training/start");
      }
      this.#open();
    });
    byId("open-report").addEventListener("click", async () => {
      await this.#request("/training");
      this.#open();
    });
    byId("stop-training").addEventListener("click", async () => {
      this.#dialog.close();
      await this.#request("/training/stop");
    });
    byId("close-training").addEventListener("click", () => this.#dialog.close());
    this.#dialog.addEventListener("close", () => this.#draw());

    // Otherwise the shortcuts would answer the rows behind the dialog.
    const blockShortcuts = (event) => {
      if (this.#dialog.open) event.stopPropagation();
    };
    addEventListener("keydown", blockShortcuts, { capture: true });
    this.#request("/training");
  }

  /** Whether there is anything to train on. Until there is, the button is disabled. */
  set hasAnswers(hasAnswers) {
    this.#hasAnswers = hasAnswers;
    this.#draw();
  }

  get #isRunning() {
    return this.#status.state === "running";
  }

  #open() {
    notify("");
    if (!this.#dialog.open) this.#dialog.showModal();
    this.#draw();
  }

  /** Call one of the server's training actions, and show the status that it replies with. */
  async #request(path) {
    const wasRunning = this.#isRunning;
    try {
      this.#status = await callServer(path);
    } catch (error) {
      this.#status = { state: "failed", problem: error.message };
    }
    clearTimeout(this.#pollTimer);
    if (this.#isRunning) {
      this.#pollTimer = setTimeout(() => this.#request("/training"), POLL_MILLISECONDS);
    }
    if (wasRunning && !this.#dialog.open) {
      const { state, problem } = this.#status;
      if (state === "done") notify("The model is trained. Press Report to see how it did.");
      if (state === "failed") notify(`Training failed. ${problem}`, true);
    }
    this.#draw();
  }

  #draw() {
    this.#drawTrainButton();
    this.#drawProgress();
    this.#drawOutcome();
    this.#drawReport();
  }

  #drawTrainButton() {
    // The obstacle is the reason why this install cannot train, if there is one.
    const { obstacle } = this.#status;
    const canStart = this.#hasAnswers && !obstacle;
    byId("train").textContent = this.#isRunning ? "Training…" : "Train the model";
    byId("train").disabled = !this.#isRunning && !canStart;
    byId("train").title = obstacle ?? "";
  }

  #drawProgress() {
    byId("running").hidden = !this.#isRunning;
    byId("stop-training").hidden = !this.#isRunning;
    if (!this.#isRunning) return;
    const { stage, percent, seconds } = this.#status;
    byId("stage").textContent = stage;
    byId("elapsed").textContent = minutesAndSeconds(seconds);
    if (percent === null) {
      // A progress bar with no value shows only that something is happening.
      byId("progress").removeAttribute("value");
    } else {
      byId("progress").value = percent;
    }
  }

  /** Show the title, any problem, and how to install the trained model. */
  #drawOutcome() {
    const { state, isBehind, problem, install, model } = this.#status;
    let title = TRAINING_TITLES[state];
    if (isBehind) title += ", but not on your latest answers";
    byId("training-title").textContent = title;
    byId("training-problem").textContent = problem ?? "";
    byId("training-problem").hidden = !problem;
    byId("installing").hidden = !install;
    byId("install").textContent = install?.join("\n") ?? "";
    byId("model-option").textContent = `--model "${model}"`;
  }

  #drawReport() {
    const { state, hasReport } = this.#status;
    const offersReport = hasReport && (state === "idle" || state === "done");
    byId("open-report").hidden = !offersReport;
    const container = byId("report");
    if (!offersReport || !this.#dialog.open) {
      container.replaceChildren();
    } else if (!container.firstChild) {
      container.append(element("iframe", { title: "Report", src: `/report?token=${TOKEN}` }));
    }
  }
}

function minutesAndSeconds(totalSeconds) {
  const minutes = Math.floor(totalSeconds / 60);
  const seconds = String(totalSeconds % 60).padStart(2, "0");
  return `${minutes}:${seconds}`;
}
