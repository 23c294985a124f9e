/* The files of sql/ and page/, which the build embeds. */
#ifndef PMUSIM_REPORT_TEXTS_H
#define PMUSIM_REPORT_TEXTS_H

extern const char prepare_sql[], terminal_sql[], page_sql[], callgrind_sql[], baseline_sql[];
extern const char leading_sql[], annotate_sql[], folded_sql[];
extern const char diff_tables_sql[], diff_load_sql[], diff_check_sql[], diff_compare_sql[];
extern const char diff_terminal_sql[], diff_markdown_sql[], diff_json_sql[], diff_csv_sql[];
extern const char mix_sql[], perf_data_sql[], summary_csv_sql[];
extern const char page_run_sql[], page_code_sql[], page_memory_sql[], page_sweep_sql[];
extern const char page_html[], page_css[], page_js[], elements_js[], charts_js[], data_js[];
extern const char source_js[], code_js[], memory_js[], overview_js[], timelines_js[], flame_js[];
extern const char sweep_js[], hardware_js[];

#endif
