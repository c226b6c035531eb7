// The button that trains, and the dialog with its progress and then the report.

const POLL_MILLISECONDS = 1000;
const TRAINING_TITLES = {
  idle: "The last report",
  running: "Training",
  done: "The model is trained",
  failed: "Training failed",
};

class TrainingPanel {
  #dialog = byId("training");
  #status = { state: "idle" };
  #hasAnswers = false;
  #timer;

  /** `whenSaved` gives a promise that resolves once every answer is on disk. */
  constructor(whenSaved) {
    byId("train").addEventListener("click", async () => {
      if (this.#status.state !== "running") {
        await whenSaved();
        await this.#send("/training/start");
      }
      this.#open();
    });
    byId("open-report").addEventListener("click", async () => {
      await this.#send("/training");
      this.#open();
    });
    byId("stop-training").addEventListener("click", async () => {
      this.#dialog.close();
      await this.#send("/training/stop");
    });
    byId("close-training").addEventListener("click", () => this.#dialog.close());
    this.#dialog.addEventListener("close", () => this.#draw());
    // Or else keys would answer the rows behind the dialog.
    const shield = (event) => this.#dialog.open && event.stopPropagation();
    addEventListener("keydown", shield, { capture: true });
    this.#send("/training");
  }

  set hasAnswers(hasAnswers) {
    this.#hasAnswers = hasAnswers;
    this.#draw();
  }

  #open() {
    notify("");
    if (!this.#dialog.open) this.#dialog.showModal();
    this.#draw();
  }

  async #send(path) {
    const wasRunning = this.#status.state === "running";
    try {
      this.#status = await call(path);
    } catch (error) {
      this.#status = { state: "failed", problem: error.message };
    }
    const { state, problem } = this.#status;
    clearTimeout(this.#timer);
    if (state === "running") this.#timer = setTimeout(() => this.#send("/training"), POLL_MILLISECONDS);
    if (wasRunning && !this.#dialog.open) {
      if (state === "done") notify("The model is trained. Press Report to see how it did.");
      if (state === "failed") notify(`Training failed. ${problem}`, true);
    }
    this.#draw();
  }

  #draw() {
    const { state, stage, percent, seconds, problem, install, model } = this.#status;
    const { hasReport, obstacle, isBehind } = this.#status;
    const isRunning = state === "running";
    byId("train").textContent = isRunning ? "Training…" : "Train the model";
    byId("train").disabled = !isRunning && (Boolean(obstacle) || !this.#hasAnswers);
    byId("train").title = obstacle ?? "";
    const showsReport = Boolean(hasReport) && ["idle", "done"].includes(state);
    byId("open-report").hidden = !showsReport;

    const behind = isBehind ? ", but not on your latest answers" : "";
    byId("training-title").textContent = TRAINING_TITLES[state] + behind;
    byId("running").hidden = byId("stop-training").hidden = !isRunning;
    if (isRunning) {
      byId("stage").textContent = stage;
      const rest = String(seconds % 60).padStart(2, "0");
      byId("elapsed").textContent = `${Math.floor(seconds / 60)}:${rest}`;
      if (percent === null) byId("progress").removeAttribute("value");
      else byId("progress").value = percent;
    }
    Object.assign(byId("training-problem"), { textContent: problem ?? "", hidden: !problem });
    byId("installing").hidden = !install;
    byId("install").textContent = install?.join("\n") ?? "";
    byId("model-option").textContent = `--model "${model}"`;

    if (!showsReport || !this.#dialog.open) byId("report").replaceChildren();
    else if (!byId("report").firstChild) {
      byId("report").append(element("iframe", { title: "Report", src: `/report?token=${TOKEN}` }));
    }
  }
}
