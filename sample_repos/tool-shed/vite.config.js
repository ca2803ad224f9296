import { fileURLToPath } from "node:url";
import vue from "@vitejs/plugin-vue";

export default {
  plugins: [vue()],
  resolve: { alias: { "@": fileURLToPath(new URL("./src", import.meta.url)) } },
  test: { environment: "happy-dom" },
};
