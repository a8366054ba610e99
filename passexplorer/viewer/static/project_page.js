// The entry point of a project's page, which is its own host. See ../project_page.py.

import { followColourScheme, unpackPageData } from "./page_setup.js";
import { ProjectOverview } from "./project_overview.js";
import { findStoredRows } from "./project_rows.js";

/** @type {import("./protocol.js").ProjectPageData} */
const projectData = await unpackPageData();
const pageOverview = new ProjectOverview({
  find: async (queries) => queries.map((query) => findStoredRows(projectData, query)),
  open: null,
});
followColourScheme();
document.body.append(pageOverview.element);
pageOverview.load(projectData.summary);
pageOverview.element.focus();
