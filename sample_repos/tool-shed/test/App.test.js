import { mount } from "@vue/test-utils";
import { createPinia } from "pinia";
import { expect, test } from "vitest";
import App from "../src/App.vue";

async function fill(app, form, ...values) {
  const inputs = app.findAll(`form.${form} input`);
  for (const [at, value] of values.entries()) await inputs[at].setValue(value);
  await app.find(`form.${form}`).trigger("submit");
}

async function shedWithLadder() {
  const app = mount(App, { global: { plugins: [createPinia()] } });
  await fill(app, "add", "ladder", "Ines");
  await app.find("button.borrow").trigger("click");
  return app;
}

test("a tool is lent and given back", async () => {
  const app = await shedWithLadder();
  await fill(app, "lend", "Tom", 3);
  expect(app.find("li").text()).toContain("Tom, due in 3 days");
  expect(app.find("h1").text()).toBe("0 of 1 in the shed");

  await app.find("button.back").trigger("click");
  expect(app.find("h1").text()).toBe("1 of 1 in the shed");
});

test("a loan needs a borrower and has a limit", async () => {
  const app = await shedWithLadder();
  await fill(app, "lend", " ", 30);
  expect(app.findAll(".problem").map((line) => line.text())).toEqual([
    "Say who borrows it.",
    "A loan lasts at most 14 days.",
  ]);
});
