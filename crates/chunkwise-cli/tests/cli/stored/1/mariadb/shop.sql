SET FOREIGN_KEY_CHECKS = 0;
CREATE TABLE `BATCH_JOB_EXECUTION` (
  `JOB_EXECUTION_ID` bigint(20) NOT NULL,
  `VERSION` bigint(20) DEFAULT NULL,
  `JOB_INSTANCE_ID` bigint(20) NOT NULL,
  `CREATE_TIME` datetime(6) NOT NULL,
  `START_TIME` datetime(6) DEFAULT NULL,
  `END_TIME` datetime(6) DEFAULT NULL,
  `STATUS` varchar(10) DEFAULT NULL,
  `EXIT_CODE` varchar(2500) DEFAULT NULL,
  `EXIT_MESSAGE` varchar(2500) DEFAULT NULL,
  `LAST_UPDATED` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`JOB_EXECUTION_ID`),
  KEY `CHUNKWISE_STATUSES` (`STATUS`,`JOB_EXECUTION_ID`),
  KEY `JOB_INST_EXEC_FK` (`JOB_INSTANCE_ID`),
  CONSTRAINT `JOB_INST_EXEC_FK` FOREIGN KEY (`JOB_INSTANCE_ID`) REFERENCES `BATCH_JOB_INSTANCE` (`JOB_INSTANCE_ID`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `BATCH_JOB_EXECUTION` VALUES (1,2,1,'2026-12-31 11:23:44.264000','2026-12-31 11:23:44.264000','2026-12-31 11:23:44.318000','COMPLETED','COMPLETED WITH SKIPS','','2026-12-31 11:23:44.318000');
INSERT INTO `BATCH_JOB_EXECUTION` VALUES (2,2,2,'2026-12-31 11:23:44.373000','2026-12-31 11:23:44.373000','2026-12-31 11:23:44.423000','COMPLETED','COMPLETED','','2026-12-31 11:23:44.423000');
INSERT INTO `BATCH_JOB_EXECUTION` VALUES (3,1,3,'2026-12-31 11:23:44.479000','2026-12-31 11:23:44.479000',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:44.487000');
INSERT INTO `BATCH_JOB_EXECUTION` VALUES (4,1,4,'2026-12-31 11:23:44.573000','2026-12-31 11:23:44.573000',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:44.581000');
INSERT INTO `BATCH_JOB_EXECUTION` VALUES (5,2,5,'2026-12-31 11:23:44.676000','2026-12-31 11:23:44.676000',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:44.721000');
INSERT INTO `BATCH_JOB_EXECUTION` VALUES (6,4,6,'2026-12-31 11:23:44.808000','2026-12-31 11:23:44.808000',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:44.925000');
INSERT INTO `BATCH_JOB_EXECUTION` VALUES (7,4,7,'2026-12-31 11:23:45.015000','2026-12-31 11:23:45.015000',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:45.064000');
INSERT INTO `BATCH_JOB_EXECUTION` VALUES (8,2,8,'2026-12-31 11:23:45.124000','2026-12-31 11:23:45.124000','2026-12-31 11:23:45.159000','STOPPED','STOPPED','','2026-12-31 11:23:45.159000');
INSERT INTO `BATCH_JOB_EXECUTION` VALUES (9,2,9,'2026-12-31 11:23:45.213000','2026-12-31 11:23:45.213000','2026-12-31 11:23:45.251000','FAILED','FAILED','`sh` failed with exit status: 1','2026-12-31 11:23:45.251000');
CREATE TABLE `BATCH_JOB_EXECUTION_CONTEXT` (
  `JOB_EXECUTION_ID` bigint(20) NOT NULL,
  `SHORT_CONTEXT` varchar(2500) NOT NULL,
  `SERIALIZED_CONTEXT` text DEFAULT NULL,
  PRIMARY KEY (`JOB_EXECUTION_ID`),
  CONSTRAINT `JOB_EXEC_CTX_FK` FOREIGN KEY (`JOB_EXECUTION_ID`) REFERENCES `BATCH_JOB_EXECUTION` (`JOB_EXECUTION_ID`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `BATCH_JOB_EXECUTION_CONTEXT` VALUES (1,'{\"@class\":\"java.util.HashMap\"}',NULL);
INSERT INTO `BATCH_JOB_EXECUTION_CONTEXT` VALUES (2,'{\"@class\":\"java.util.HashMap\"}',NULL);
INSERT INTO `BATCH_JOB_EXECUTION_CONTEXT` VALUES (3,'{\"@class\":\"java.util.HashMap\"}',NULL);
INSERT INTO `BATCH_JOB_EXECUTION_CONTEXT` VALUES (4,'{\"@class\":\"java.util.HashMap\"}',NULL);
INSERT INTO `BATCH_JOB_EXECUTION_CONTEXT` VALUES (5,'{\"@class\":\"java.util.HashMap\"}',NULL);
INSERT INTO `BATCH_JOB_EXECUTION_CONTEXT` VALUES (6,'{\"@class\":\"java.util.HashMap\"}',NULL);
INSERT INTO `BATCH_JOB_EXECUTION_CONTEXT` VALUES (7,'{\"@class\":\"java.util.HashMap\"}',NULL);
INSERT INTO `BATCH_JOB_EXECUTION_CONTEXT` VALUES (8,'{\"@class\":\"java.util.HashMap\"}',NULL);
INSERT INTO `BATCH_JOB_EXECUTION_CONTEXT` VALUES (9,'{\"@class\":\"java.util.HashMap\"}',NULL);
CREATE TABLE `BATCH_JOB_EXECUTION_PARAMS` (
  `JOB_EXECUTION_ID` bigint(20) NOT NULL,
  `PARAMETER_NAME` varchar(100) NOT NULL,
  `PARAMETER_TYPE` varchar(100) NOT NULL,
  `PARAMETER_VALUE` varchar(2500) DEFAULT NULL,
  `IDENTIFYING` char(1) NOT NULL,
  KEY `JOB_EXEC_PARAMS_FK` (`JOB_EXECUTION_ID`),
  CONSTRAINT `JOB_EXEC_PARAMS_FK` FOREIGN KEY (`JOB_EXECUTION_ID`) REFERENCES `BATCH_JOB_EXECUTION` (`JOB_EXECUTION_ID`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `BATCH_JOB_EXECUTION_PARAMS` VALUES (1,'batch','java.lang.Long','7','Y');
INSERT INTO `BATCH_JOB_EXECUTION_PARAMS` VALUES (1,'day','java.time.LocalDate','2025-01-01','Y');
INSERT INTO `BATCH_JOB_EXECUTION_PARAMS` VALUES (1,'note','java.lang.String','Zoë\'s','N');
INSERT INTO `BATCH_JOB_EXECUTION_PARAMS` VALUES (2,'night','java.lang.Long','1','Y');
INSERT INTO `BATCH_JOB_EXECUTION_PARAMS` VALUES (3,'batch','java.lang.Long','7','Y');
INSERT INTO `BATCH_JOB_EXECUTION_PARAMS` VALUES (3,'day','java.time.LocalDate','2025-01-02','Y');
INSERT INTO `BATCH_JOB_EXECUTION_PARAMS` VALUES (3,'note','java.lang.String','Zoë\'s','N');
INSERT INTO `BATCH_JOB_EXECUTION_PARAMS` VALUES (4,'night','java.lang.Long','2','Y');
INSERT INTO `BATCH_JOB_EXECUTION_PARAMS` VALUES (8,'case','java.lang.String','stopped','Y');
INSERT INTO `BATCH_JOB_EXECUTION_PARAMS` VALUES (8,'status','java.lang.Long','4','N');
INSERT INTO `BATCH_JOB_EXECUTION_PARAMS` VALUES (9,'case','java.lang.String','failed','Y');
INSERT INTO `BATCH_JOB_EXECUTION_PARAMS` VALUES (9,'status','java.lang.Long','1','N');
CREATE TABLE `BATCH_JOB_EXECUTION_SEQ` (
  `ID` bigint(20) NOT NULL,
  `UNIQUE_KEY` char(1) NOT NULL,
  UNIQUE KEY `UNIQUE_KEY_UN` (`UNIQUE_KEY`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `BATCH_JOB_EXECUTION_SEQ` VALUES (9,'0');
CREATE TABLE `BATCH_JOB_INSTANCE` (
  `JOB_INSTANCE_ID` bigint(20) NOT NULL,
  `VERSION` bigint(20) DEFAULT NULL,
  `JOB_NAME` varchar(100) NOT NULL,
  `JOB_KEY` varchar(32) NOT NULL,
  PRIMARY KEY (`JOB_INSTANCE_ID`),
  UNIQUE KEY `JOB_INST_UN` (`JOB_NAME`,`JOB_KEY`),
  KEY `CHUNKWISE_INSTANCES` (`JOB_NAME`,`JOB_INSTANCE_ID`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `BATCH_JOB_INSTANCE` VALUES (1,0,'load','afa8c64f092bbaaad54774762c49a784');
INSERT INTO `BATCH_JOB_INSTANCE` VALUES (2,0,'export','358cbdc955bb395ef6ceeb8dfcd658c9');
INSERT INTO `BATCH_JOB_INSTANCE` VALUES (3,0,'load','9fe327b888ed4a26d3bbb68f6e3984b1');
INSERT INTO `BATCH_JOB_INSTANCE` VALUES (4,0,'export','5e631b47c6e813cb469d29703d6c81b8');
INSERT INTO `BATCH_JOB_INSTANCE` VALUES (5,0,'inbox','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO `BATCH_JOB_INSTANCE` VALUES (6,0,'keys','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO `BATCH_JOB_INSTANCE` VALUES (7,0,'flow','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO `BATCH_JOB_INSTANCE` VALUES (8,0,'review','9db8a01bee4d993e6f830a455c484664');
INSERT INTO `BATCH_JOB_INSTANCE` VALUES (9,0,'review','92fd7e221632cffce9549ac7ca6d692f');
CREATE TABLE `BATCH_JOB_INSTANCE_SEQ` (
  `ID` bigint(20) NOT NULL,
  `UNIQUE_KEY` char(1) NOT NULL,
  UNIQUE KEY `UNIQUE_KEY_UN` (`UNIQUE_KEY`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `BATCH_JOB_INSTANCE_SEQ` VALUES (9,'0');
CREATE TABLE `BATCH_STEP_EXECUTION` (
  `STEP_EXECUTION_ID` bigint(20) NOT NULL,
  `VERSION` bigint(20) NOT NULL,
  `STEP_NAME` varchar(100) NOT NULL,
  `JOB_EXECUTION_ID` bigint(20) NOT NULL,
  `CREATE_TIME` datetime(6) NOT NULL,
  `START_TIME` datetime(6) DEFAULT NULL,
  `END_TIME` datetime(6) DEFAULT NULL,
  `STATUS` varchar(10) DEFAULT NULL,
  `COMMIT_COUNT` bigint(20) DEFAULT NULL,
  `READ_COUNT` bigint(20) DEFAULT NULL,
  `FILTER_COUNT` bigint(20) DEFAULT NULL,
  `WRITE_COUNT` bigint(20) DEFAULT NULL,
  `READ_SKIP_COUNT` bigint(20) DEFAULT NULL,
  `WRITE_SKIP_COUNT` bigint(20) DEFAULT NULL,
  `PROCESS_SKIP_COUNT` bigint(20) DEFAULT NULL,
  `ROLLBACK_COUNT` bigint(20) DEFAULT NULL,
  `EXIT_CODE` varchar(2500) DEFAULT NULL,
  `EXIT_MESSAGE` varchar(2500) DEFAULT NULL,
  `LAST_UPDATED` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`STEP_EXECUTION_ID`),
  KEY `JOB_EXEC_STEP_FK` (`JOB_EXECUTION_ID`),
  CONSTRAINT `JOB_EXEC_STEP_FK` FOREIGN KEY (`JOB_EXECUTION_ID`) REFERENCES `BATCH_JOB_EXECUTION` (`JOB_EXECUTION_ID`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `BATCH_STEP_EXECUTION` VALUES (1,4,'load',1,'2026-12-31 11:23:44.282000','2026-12-31 11:23:44.282000','2026-12-31 11:23:44.315000','COMPLETED',1,2,0,2,1,0,0,0,'COMPLETED','','2026-12-31 11:23:44.315000');
INSERT INTO `BATCH_STEP_EXECUTION` VALUES (2,4,'export',2,'2026-12-31 11:23:44.383000','2026-12-31 11:23:44.383000','2026-12-31 11:23:44.418000','COMPLETED',1,2,0,2,0,0,0,0,'COMPLETED','','2026-12-31 11:23:44.419000');
INSERT INTO `BATCH_STEP_EXECUTION` VALUES (3,3,'load',3,'2026-12-31 11:23:44.487000','2026-12-31 11:23:44.487000',NULL,'STARTED',2,5,0,4,1,1,0,3,'EXECUTING','','2026-12-31 11:23:44.517000');
INSERT INTO `BATCH_STEP_EXECUTION` VALUES (4,2,'export',4,'2026-12-31 11:23:44.581000','2026-12-31 11:23:44.581000',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 11:23:44.613000');
INSERT INTO `BATCH_STEP_EXECUTION` VALUES (5,3,'send',5,'2026-12-31 11:23:44.687000','2026-12-31 11:23:44.687000','2026-12-31 11:23:44.718000','COMPLETED',1,8,0,8,0,0,0,0,'COMPLETED','','2026-12-31 11:23:44.718000');
INSERT INTO `BATCH_STEP_EXECUTION` VALUES (6,3,'take',5,'2026-12-31 11:23:44.721000','2026-12-31 11:23:44.721000',NULL,'STARTED',2,4,0,4,0,0,0,0,'EXECUTING','','2026-12-31 11:23:44.760000');
INSERT INTO `BATCH_STEP_EXECUTION` VALUES (7,3,'fill',6,'2026-12-31 11:23:44.817000','2026-12-31 11:23:44.817000','2026-12-31 11:23:44.854000','COMPLETED',1,12,0,12,0,0,0,0,'COMPLETED','','2026-12-31 11:23:44.854000');
INSERT INTO `BATCH_STEP_EXECUTION` VALUES (8,1,'copy',6,'2026-12-31 11:23:44.858000','2026-12-31 11:23:44.858000',NULL,'STARTED',0,0,0,0,0,0,0,0,'EXECUTING','','2026-12-31 11:23:44.876000');
INSERT INTO `BATCH_STEP_EXECUTION` VALUES (9,5,'copy:partition0',6,'2026-12-31 11:23:44.882000','2026-12-31 11:23:44.882000','2026-12-31 11:23:44.922000','COMPLETED',2,4,0,4,0,0,0,0,'COMPLETED','','2026-12-31 11:23:44.922000');
INSERT INTO `BATCH_STEP_EXECUTION` VALUES (10,2,'copy:partition1',6,'2026-12-31 11:23:44.925000','2026-12-31 11:23:44.925000',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 11:23:44.950000');
INSERT INTO `BATCH_STEP_EXECUTION` VALUES (11,3,'both.left.note',7,'2026-12-31 11:23:45.022000','2026-12-31 11:23:45.022000','2026-12-31 11:23:45.041000','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-31 11:23:45.041000');
INSERT INTO `BATCH_STEP_EXECUTION` VALUES (12,3,'both.right.note',7,'2026-12-31 11:23:45.022000','2026-12-31 11:23:45.022000','2026-12-31 11:23:45.041000','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-31 11:23:45.041000');
INSERT INTO `BATCH_STEP_EXECUTION` VALUES (13,3,'round',7,'2026-12-31 11:23:45.045000','2026-12-31 11:23:45.045000','2026-12-31 11:23:45.060000','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-31 11:23:45.060000');
INSERT INTO `BATCH_STEP_EXECUTION` VALUES (14,2,'round',7,'2026-12-31 11:23:45.064000','2026-12-31 11:23:45.064000',NULL,'STARTED',1,0,0,0,0,0,0,0,'EXECUTING','','2026-12-31 11:23:45.077000');
INSERT INTO `BATCH_STEP_EXECUTION` VALUES (15,3,'inspect',8,'2026-12-31 11:23:45.132000','2026-12-31 11:23:45.132000','2026-12-31 11:23:45.155000','COMPLETED',1,0,0,0,0,0,0,0,'REVIEW','','2026-12-31 11:23:45.155000');
INSERT INTO `BATCH_STEP_EXECUTION` VALUES (16,2,'inspect',9,'2026-12-31 11:23:45.223000','2026-12-31 11:23:45.223000','2026-12-31 11:23:45.248000','FAILED',0,0,0,0,0,0,0,1,'FAILED','`sh` failed with exit status: 1','2026-12-31 11:23:45.248000');
CREATE TABLE `BATCH_STEP_EXECUTION_CONTEXT` (
  `STEP_EXECUTION_ID` bigint(20) NOT NULL,
  `SHORT_CONTEXT` varchar(2500) NOT NULL,
  `SERIALIZED_CONTEXT` text DEFAULT NULL,
  PRIMARY KEY (`STEP_EXECUTION_ID`),
  CONSTRAINT `STEP_EXEC_CTX_FK` FOREIGN KEY (`STEP_EXECUTION_ID`) REFERENCES `BATCH_STEP_EXECUTION` (`STEP_EXECUTION_ID`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `BATCH_STEP_EXECUTION_CONTEXT` VALUES (1,'{\"@class\":\"java.util.HashMap\",\"chunkwise.tables\":\"{\\\"names\\\":[\\\"`{database}`.`orders`\\\"],\\\"opened_by\\\":1,\\\"has_rows\\\":true}\"}',NULL);
INSERT INTO `BATCH_STEP_EXECUTION_CONTEXT` VALUES (2,'{\"@class\":\"java.util.HashMap\",\"mark.holder\":\"execution 2 of job `export`\",\"mark.up_to\":[\"java.lang.Long\",3]}',NULL);
INSERT INTO `BATCH_STEP_EXECUTION_CONTEXT` VALUES (3,'{\"@class\":\"java.util.HashMap\",\"chunkwise.tables\":\"{\\\"names\\\":[\\\"`{database}`.`orders`\\\"],\\\"opened_by\\\":3,\\\"has_rows\\\":true}\"}',NULL);
INSERT INTO `BATCH_STEP_EXECUTION_CONTEXT` VALUES (4,'{\"@class\":\"java.util.HashMap\",\"mark.above\":[\"java.lang.Long\",3],\"mark.found\":[\"java.lang.Long\",3],\"mark.holder\":\"execution 4 of job `export`\",\"mark.up_to\":[\"java.lang.Long\",9]}',NULL);
INSERT INTO `BATCH_STEP_EXECUTION_CONTEXT` VALUES (5,'{\"@class\":\"java.util.HashMap\"}',NULL);
INSERT INTO `BATCH_STEP_EXECUTION_CONTEXT` VALUES (6,'{\"@class\":\"java.util.HashMap\",\"chunkwise.tables\":\"{\\\"names\\\":[\\\"`{database}`.`taken`\\\"],\\\"opened_by\\\":5,\\\"has_rows\\\":true}\"}',NULL);
INSERT INTO `BATCH_STEP_EXECUTION_CONTEXT` VALUES (7,'{\"@class\":\"java.util.HashMap\",\"chunkwise.tables\":\"{\\\"names\\\":[\\\"`{database}`.`numbers`\\\"],\\\"opened_by\\\":6,\\\"has_rows\\\":true}\"}',NULL);
INSERT INTO `BATCH_STEP_EXECUTION_CONTEXT` VALUES (8,'{\"@class\":\"java.util.HashMap\"}',NULL);
INSERT INTO `BATCH_STEP_EXECUTION_CONTEXT` VALUES (9,'{\"@class\":\"java.util.HashMap\",\"chunkwise.tables\":\"{\\\"names\\\":[\\\"`{database}`.`copied`\\\"],\\\"opened_by\\\":6,\\\"has_rows\\\":true}\",\"partition\":[\"java.lang.Long\",0]}',NULL);
INSERT INTO `BATCH_STEP_EXECUTION_CONTEXT` VALUES (10,'{\"@class\":\"java.util.HashMap\",\"chunkwise.tables\":\"{\\\"names\\\":[\\\"`{database}`.`copied`\\\"],\\\"opened_by\\\":6,\\\"has_rows\\\":true}\",\"partition\":[\"java.lang.Long\",1]}',NULL);
INSERT INTO `BATCH_STEP_EXECUTION_CONTEXT` VALUES (11,'{\"@class\":\"java.util.HashMap\"}',NULL);
INSERT INTO `BATCH_STEP_EXECUTION_CONTEXT` VALUES (12,'{\"@class\":\"java.util.HashMap\"}',NULL);
INSERT INTO `BATCH_STEP_EXECUTION_CONTEXT` VALUES (13,'{\"@class\":\"java.util.HashMap\"}',NULL);
INSERT INTO `BATCH_STEP_EXECUTION_CONTEXT` VALUES (14,'{\"@class\":\"java.util.HashMap\"}',NULL);
INSERT INTO `BATCH_STEP_EXECUTION_CONTEXT` VALUES (15,'{\"@class\":\"java.util.HashMap\",\"exit_status\":[\"java.lang.Long\",4]}',NULL);
INSERT INTO `BATCH_STEP_EXECUTION_CONTEXT` VALUES (16,'{\"@class\":\"java.util.HashMap\"}',NULL);
CREATE TABLE `BATCH_STEP_EXECUTION_SEQ` (
  `ID` bigint(20) NOT NULL,
  `UNIQUE_KEY` char(1) NOT NULL,
  UNIQUE KEY `UNIQUE_KEY_UN` (`UNIQUE_KEY`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `BATCH_STEP_EXECUTION_SEQ` VALUES (16,'0');
CREATE TABLE `chunkwise_checkpoint` (
  `step_key` varchar(32) NOT NULL,
  `job_name` text NOT NULL,
  `step_name` text NOT NULL,
  `repository` text NOT NULL,
  `epoch` bigint(20) NOT NULL,
  `seq` bigint(20) NOT NULL,
  `owner` text DEFAULT NULL,
  `state` longtext DEFAULT NULL,
  PRIMARY KEY (`step_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `chunkwise_checkpoint` VALUES ('1633b6976c11d9f3bf45abe35db7462d','keys','fill','a37aeb7c050c11f28c4e02fc00000001',1,2,'chunkwise_8947cff694b6db93812d4daa66e64d8a','{\"format\":1,\"pass\":0,\"step_execution\":7,\"position\":[[[\"\",{\"offset\":58,\"xxh3\":17626136615926963709,\"line\":14,\"last\":\"Lf\",\"may_be_utf8\":false}]]],\"marks\":[],\"context\":{\"@class\":\"java.util.HashMap\",\"chunkwise.tables\":\"{\\\"names\\\":[\\\"`{database}`.`numbers`\\\"],\\\"opened_by\\\":6,\\\"has_rows\\\":true}\"},\"job_changes\":{\"put\":{\"@class\":\"java.util.HashMap\"},\"removed\":[]},\"counters\":{\"read\":12,\"written\":12,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":1,\"rollbacks\":0,\"retries\":0},\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"complete\":true,\"exit\":null,\"rejects\":0,\"epoch\":1,\"branches\":0,\"lineage\":{\"id\":\"545337a57ffc2d1dca14e1ee719044bb\"}}');
INSERT INTO `chunkwise_checkpoint` VALUES ('2c57b71271bffa7733294f83e95af451','keys','copy:partition0','a37aeb7c050c11f28c4e02fc00000001',1,4,'chunkwise_ecdbe04ba8d912f775b24eb97be3a8a8','{\"format\":1,\"pass\":0,\"step_execution\":9,\"position\":[{\"key\":[\"n\"],\"last\":[[\"integer\",\"4\"]],\"upper\":[[\"integer\",\"4\"]],\"rows\":4}],\"marks\":[],\"context\":{\"@class\":\"java.util.HashMap\",\"chunkwise.tables\":\"{\\\"names\\\":[\\\"`{database}`.`copied`\\\"],\\\"opened_by\\\":6,\\\"has_rows\\\":true}\",\"partition\":[\"java.lang.Long\",0]},\"job_changes\":{\"put\":{\"@class\":\"java.util.HashMap\"},\"removed\":[]},\"counters\":{\"read\":4,\"written\":4,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":2,\"rollbacks\":0,\"retries\":0},\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"complete\":true,\"exit\":null,\"rejects\":0,\"epoch\":1,\"branches\":0,\"lineage\":{\"id\":\"e246e3f7591c74e832048f51047361af\"},\"plan\":{\"epoch\":1,\"random\":2826113275}}');
INSERT INTO `chunkwise_checkpoint` VALUES ('2c964a56afc415b69c478f365e1b9147','review','inspect','a37aeb7c050c11f28c4e02fc00000001',1,3,'chunkwise_4998423d52887479b4d2594d44ac983f','{\"format\":1,\"pass\":0,\"step_execution\":15,\"position\":null,\"marks\":[],\"context\":{\"@class\":\"java.util.HashMap\",\"exit_status\":[\"java.lang.Long\",4]},\"job_changes\":{\"put\":{\"@class\":\"java.util.HashMap\"},\"removed\":[]},\"counters\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":1,\"rollbacks\":0,\"retries\":0},\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"complete\":true,\"exit\":{\"code\":\"REVIEW\",\"description\":\"\"},\"rejects\":0,\"epoch\":1,\"branches\":0,\"lineage\":{\"id\":\"4155aee0488d9b9fe24c6297755a0379\"}}');
INSERT INTO `chunkwise_checkpoint` VALUES ('37502bc7efc1cffd55ce5dd87bce1e86','keys','copy','a37aeb7c050c11f28c4e02fc00000001',1,1,'chunkwise_f19284cb20acf57f3ceb0c6a739f7dfa','{\"format\":1,\"pass\":0,\"step_execution\":8,\"position\":[{\"id\":{\"epoch\":1,\"random\":2826113275},\"pass\":0,\"checkpoints\":\"Refuse\",\"partitions\":[{\"share\":[{\"above\":null,\"start\":{\"key\":[\"n\"],\"last\":[],\"upper\":[[\"integer\",\"4\"]],\"rows\":0},\"rows_before\":0}]},{\"share\":[{\"above\":[[\"integer\",\"4\"]],\"start\":{\"key\":[\"n\"],\"last\":[],\"upper\":[[\"integer\",\"8\"]],\"rows\":0},\"rows_before\":4}]},{\"share\":[{\"above\":[[\"integer\",\"8\"]],\"start\":{\"key\":[\"n\"],\"last\":[],\"upper\":[[\"integer\",\"12\"]],\"rows\":0},\"rows_before\":8}]}]}],\"marks\":[],\"context\":{\"@class\":\"java.util.HashMap\"},\"job_changes\":{\"put\":{\"@class\":\"java.util.HashMap\"},\"removed\":[]},\"counters\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"complete\":false,\"exit\":null,\"rejects\":0,\"epoch\":1,\"branches\":0,\"lineage\":{\"id\":\"19be13308acaa1cf60087659aa76f5cb\"}}');
INSERT INTO `chunkwise_checkpoint` VALUES ('3d5f1747a5445a3147ebd30d222b7041','export','export','a37aeb7c050c11f28c4e02fc00000001',1,2,'chunkwise_d3ea1c28e729ca1674d981dcd23754cb','{\"format\":1,\"pass\":0,\"step_execution\":4,\"position\":[{\"key\":[\"id\"],\"last\":[[\"integer\",\"6\"]],\"upper\":[[\"integer\",\"9\"]],\"rows\":2}],\"marks\":[[{\"file\":[{\"path\":\"{folder}/night-2.csv\",\"length\":23,\"crc32\":4078833820,\"layout\":822735951}],\"book\":{\"split\":{\"name\":\"night-2.csv\",\"column\":null,\"rows\":null},\"gzip\":false,\"shards\":{\"\":{\"part\":0,\"rows\":0,\"state\":null}},\"files\":0,\"staged\":[]}}]],\"context\":{\"@class\":\"java.util.HashMap\",\"mark.above\":[\"java.lang.Long\",3],\"mark.found\":[\"java.lang.Long\",3],\"mark.holder\":\"execution 4 of job `export`\",\"mark.up_to\":[\"java.lang.Long\",9]},\"job_changes\":{\"put\":{\"@class\":\"java.util.HashMap\"},\"removed\":[]},\"counters\":{\"read\":2,\"written\":2,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":1,\"rollbacks\":0,\"retries\":0},\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"complete\":false,\"exit\":null,\"rejects\":0,\"epoch\":1,\"branches\":0,\"lineage\":{\"id\":\"5e82e5e114cb8dbdde22ff7a8c1a0b68\"}}');
INSERT INTO `chunkwise_checkpoint` VALUES ('3e9ebdf6700feed401ed723ef8dab581','export','export','a37aeb7c050c11f28c4e02fc00000001',1,4,'chunkwise_ac812082c4b9c368d41e4da21fe52a7e','{\"format\":1,\"pass\":0,\"step_execution\":2,\"position\":[{\"key\":[\"id\"],\"last\":[[\"integer\",\"3\"]],\"upper\":[[\"integer\",\"3\"]],\"rows\":2}],\"marks\":[[{\"file\":[{\"path\":\"{folder}/night-1.csv\",\"length\":23,\"crc32\":789534404,\"layout\":822735951}],\"book\":{\"split\":{\"name\":\"night-1.csv\",\"column\":null,\"rows\":null},\"gzip\":false,\"shards\":{\"\":{\"part\":0,\"rows\":0,\"state\":null}},\"files\":0,\"staged\":[]}}]],\"context\":{\"@class\":\"java.util.HashMap\",\"mark.holder\":\"execution 2 of job `export`\",\"mark.up_to\":[\"java.lang.Long\",3]},\"job_changes\":{\"put\":{\"@class\":\"java.util.HashMap\"},\"removed\":[]},\"counters\":{\"read\":2,\"written\":2,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":1,\"rollbacks\":0,\"retries\":0},\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"complete\":true,\"exit\":{\"code\":\"COMPLETED\",\"description\":\"\"},\"rejects\":0,\"epoch\":1,\"branches\":0,\"lineage\":{\"id\":\"4c0fcb8b8891eaa9c212f0d2b9b3060b\"}}');
INSERT INTO `chunkwise_checkpoint` VALUES ('5b98f3ad09986adff24649e4f3a04963','review','inspect','a37aeb7c050c11f28c4e02fc00000001',1,1,'chunkwise_db9870c4ff167b3056a9e0e8c3a752f1','{\"format\":1,\"pass\":0,\"step_execution\":16,\"position\":null,\"marks\":[],\"context\":{\"@class\":\"java.util.HashMap\"},\"job_changes\":{\"put\":{\"@class\":\"java.util.HashMap\"},\"removed\":[]},\"counters\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"complete\":false,\"exit\":null,\"rejects\":0,\"epoch\":1,\"branches\":0,\"lineage\":{\"id\":\"a49ba1ed931fd9d75c67ececde7ffa2c\"}}');
INSERT INTO `chunkwise_checkpoint` VALUES ('70676a529ce6bfafc4af653d92e652d6','flow','both.left.note','a37aeb7c050c11f28c4e02fc00000001',1,2,'chunkwise_2e45d9961616aba7cbc1b13e4b995ac2','{\"format\":1,\"pass\":0,\"step_execution\":11,\"position\":null,\"marks\":[],\"context\":{\"@class\":\"java.util.HashMap\"},\"job_changes\":{\"put\":{\"@class\":\"java.util.HashMap\"},\"removed\":[]},\"counters\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":1,\"rollbacks\":0,\"retries\":0},\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"complete\":true,\"exit\":null,\"rejects\":0,\"epoch\":1,\"branches\":0,\"lineage\":{\"id\":\"b0be4174e2627a060ba6e860e2cec9b3\"}}');
INSERT INTO `chunkwise_checkpoint` VALUES ('717aab88c1919d9d6973d5f9701eee5a','flow','both.right.note','a37aeb7c050c11f28c4e02fc00000001',1,2,'chunkwise_abee8b0ac50ec348fb5f463f1f0ec9ff','{\"format\":1,\"pass\":0,\"step_execution\":12,\"position\":null,\"marks\":[],\"context\":{\"@class\":\"java.util.HashMap\"},\"job_changes\":{\"put\":{\"@class\":\"java.util.HashMap\"},\"removed\":[]},\"counters\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":1,\"rollbacks\":0,\"retries\":0},\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"complete\":true,\"exit\":null,\"rejects\":0,\"epoch\":1,\"branches\":0,\"lineage\":{\"id\":\"a210c870fefa9708d98342ee4359b4c4\"}}');
INSERT INTO `chunkwise_checkpoint` VALUES ('71beafbd4140bf748fbaeeb42ea04253','inbox','send','a37aeb7c050c11f28c4e02fc00000001',1,2,'chunkwise_5b0d6cb8554f235e5a2792310e626e7e','{\"format\":1,\"pass\":0,\"step_execution\":5,\"position\":[[[\"\",{\"offset\":18,\"xxh3\":1288980964930627365,\"line\":10,\"last\":\"Lf\",\"may_be_utf8\":false}]]],\"marks\":[],\"context\":{\"@class\":\"java.util.HashMap\"},\"job_changes\":{\"put\":{\"@class\":\"java.util.HashMap\"},\"removed\":[]},\"counters\":{\"read\":8,\"written\":8,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":1,\"rollbacks\":0,\"retries\":0},\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"complete\":true,\"exit\":null,\"rejects\":0,\"epoch\":1,\"branches\":0,\"lineage\":{\"id\":\"99e67db17eaaf425d6d62cffb8cda0b1\"}}');
INSERT INTO `chunkwise_checkpoint` VALUES ('7fc72a649705e00dc769b38cf71890a9','inbox','take','a37aeb7c050c11f28c4e02fc00000001',1,3,'chunkwise_d8778f23237fdf1dc877ac2408560c3d','{\"format\":1,\"pass\":0,\"step_execution\":6,\"position\":[{\"messages\":4}],\"marks\":[],\"context\":{\"@class\":\"java.util.HashMap\",\"chunkwise.tables\":\"{\\\"names\\\":[\\\"`{database}`.`taken`\\\"],\\\"opened_by\\\":5,\\\"has_rows\\\":true}\"},\"job_changes\":{\"put\":{\"@class\":\"java.util.HashMap\"},\"removed\":[]},\"counters\":{\"read\":4,\"written\":4,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":2,\"rollbacks\":0,\"retries\":0},\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"complete\":false,\"exit\":null,\"rejects\":0,\"epoch\":1,\"branches\":0,\"lineage\":{\"id\":\"60ca385c983835cecf8020a65ea81db8\"}}');
INSERT INTO `chunkwise_checkpoint` VALUES ('df009aaf0b28045d889fa59af615ccb0','load','load','a37aeb7c050c11f28c4e02fc00000001',1,3,'chunkwise_11501db3186597b0f6b8f8cc30370fba','{\"format\":1,\"pass\":0,\"step_execution\":3,\"position\":[[[\"\",{\"offset\":48,\"xxh3\":12803937933219312489,\"line\":7,\"last\":\"Text\",\"may_be_utf8\":false}]]],\"marks\":[],\"context\":{\"@class\":\"java.util.HashMap\",\"chunkwise.tables\":\"{\\\"names\\\":[\\\"`{database}`.`orders`\\\"],\\\"opened_by\\\":3,\\\"has_rows\\\":true}\"},\"job_changes\":{\"put\":{\"@class\":\"java.util.HashMap\"},\"removed\":[]},\"counters\":{\"read\":5,\"written\":4,\"filtered\":0,\"read_skips\":1,\"process_skips\":0,\"write_skips\":1,\"commits\":2,\"rollbacks\":3,\"retries\":0},\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"complete\":false,\"exit\":null,\"rejects\":2,\"epoch\":1,\"branches\":0,\"lineage\":{\"id\":\"3fcfe581cadfd7a3225368b3cba9029e\"}}');
INSERT INTO `chunkwise_checkpoint` VALUES ('e9397cf9732392f439d1be38b67d1bec','load','load','a37aeb7c050c11f28c4e02fc00000001',1,4,'chunkwise_6dd9b81358442e1ba5d089be4e0d4cbe','{\"format\":1,\"pass\":0,\"step_execution\":1,\"position\":[[[\"\",{\"offset\":30,\"xxh3\":2045153021531981168,\"line\":5,\"last\":\"Lf\",\"may_be_utf8\":false}]]],\"marks\":[],\"context\":{\"@class\":\"java.util.HashMap\",\"chunkwise.tables\":\"{\\\"names\\\":[\\\"`{database}`.`orders`\\\"],\\\"opened_by\\\":1,\\\"has_rows\\\":true}\"},\"job_changes\":{\"put\":{\"@class\":\"java.util.HashMap\"},\"removed\":[]},\"counters\":{\"read\":2,\"written\":2,\"filtered\":0,\"read_skips\":1,\"process_skips\":0,\"write_skips\":0,\"commits\":1,\"rollbacks\":0,\"retries\":0},\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"complete\":true,\"exit\":{\"code\":\"COMPLETED\",\"description\":\"\"},\"rejects\":1,\"epoch\":1,\"branches\":0,\"lineage\":{\"id\":\"06a2ac48cebc17ed1b04694da060183e\"}}');
INSERT INTO `chunkwise_checkpoint` VALUES ('ec5e68466b378675fbf0a97def438eec','keys','copy:partition1','a37aeb7c050c11f28c4e02fc00000001',1,2,'chunkwise_66bcdc52f6182dcf0a3f25b394862910','{\"format\":1,\"pass\":0,\"step_execution\":10,\"position\":[{\"key\":[\"n\"],\"last\":[[\"integer\",\"6\"]],\"upper\":[[\"integer\",\"8\"]],\"rows\":2}],\"marks\":[],\"context\":{\"@class\":\"java.util.HashMap\",\"chunkwise.tables\":\"{\\\"names\\\":[\\\"`{database}`.`copied`\\\"],\\\"opened_by\\\":6,\\\"has_rows\\\":true}\",\"partition\":[\"java.lang.Long\",1]},\"job_changes\":{\"put\":{\"@class\":\"java.util.HashMap\"},\"removed\":[]},\"counters\":{\"read\":2,\"written\":2,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":1,\"rollbacks\":0,\"retries\":0},\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"complete\":false,\"exit\":null,\"rejects\":0,\"epoch\":1,\"branches\":0,\"lineage\":{\"id\":\"4a1daa034f71399a0b0386c8f8fed8cf\"},\"plan\":{\"epoch\":1,\"random\":2826113275}}');
INSERT INTO `chunkwise_checkpoint` VALUES ('efce242a5b9fd4e057483fbfe827302c','flow','round','a37aeb7c050c11f28c4e02fc00000001',2,4,'chunkwise_7eb5fef1a350eea713b4299b625507bb','{\"format\":1,\"pass\":1,\"step_execution\":14,\"position\":null,\"marks\":[],\"context\":{\"@class\":\"java.util.HashMap\"},\"job_changes\":{\"put\":{\"@class\":\"java.util.HashMap\"},\"removed\":[]},\"counters\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":1,\"rollbacks\":0,\"retries\":0},\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"complete\":true,\"exit\":null,\"rejects\":0,\"epoch\":2,\"branches\":0,\"lineage\":{\"id\":\"02a7d206124ca3375548beb971b8ca23\"}}');
CREATE TABLE `chunkwise_dedup` (
  `scope` binary(16) NOT NULL,
  `dedup_key` binary(16) NOT NULL,
  `seen_millis` bigint(20) NOT NULL,
  `batch` bigint(20) NOT NULL,
  PRIMARY KEY (`scope`,`dedup_key`),
  UNIQUE KEY `scope` (`scope`,`seen_millis`,`dedup_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `chunkwise_dedup` VALUES (0xA24110B295B52A671CC6C410C4CA667A,0x46921BE5D6763D4F72C6CB0D0CB2CC10,1798716224754,5211779366292426898);
INSERT INTO `chunkwise_dedup` VALUES (0xA24110B295B52A671CC6C410C4CA667A,0x801450DCCB30A8B439D63E47DDE7DD6A,1798716224754,5211779366292426898);
INSERT INTO `chunkwise_dedup` VALUES (0xA24110B295B52A671CC6C410C4CA667A,0xB71AA24E1899F190B6D927154BD56B33,1798716224759,4124391376179905433);
INSERT INTO `chunkwise_dedup` VALUES (0xA24110B295B52A671CC6C410C4CA667A,0xDBA6958CBAD05C11AB1F3D568C1562F6,1798716224759,4124391376179905433);
CREATE TABLE `chunkwise_identity` (
  `JOB_NAME` varchar(100) NOT NULL,
  `PARAMETER_NAMES` longtext NOT NULL,
  `NAMES_KEY` varchar(32) NOT NULL,
  PRIMARY KEY (`JOB_NAME`,`NAMES_KEY`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `chunkwise_identity` VALUES ('export','[\"night\"]','f3fa703356fa8b7b71abcfb098a376ae');
INSERT INTO `chunkwise_identity` VALUES ('flow','[]','d751713988987e9331980363e24189ce');
INSERT INTO `chunkwise_identity` VALUES ('inbox','[]','d751713988987e9331980363e24189ce');
INSERT INTO `chunkwise_identity` VALUES ('keys','[]','d751713988987e9331980363e24189ce');
INSERT INTO `chunkwise_identity` VALUES ('load','[\"batch\",\"day\"]','ffde1d9fc2d3d867b8eaff4d2bc7a60f');
INSERT INTO `chunkwise_identity` VALUES ('review','[\"case\"]','cad835803129ad446359a175b5a9dc03');
CREATE TABLE `chunkwise_job_details` (
  `JOB_EXECUTION_ID` bigint(20) NOT NULL,
  `DETAILS` longtext NOT NULL,
  PRIMARY KEY (`JOB_EXECUTION_ID`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `chunkwise_job_details` VALUES (1,'{\"source\":\"{folder}/load.toml\",\"definition\":\"5566cc6d6ec7c26147f21e0a3d8e0ab4\",\"failures\":[],\"killed\":false,\"earlier_steps\":[],\"series\":\"afa8c64f092bbaaad54774762c49a784\",\"replay_of\":null}');
INSERT INTO `chunkwise_job_details` VALUES (2,'{\"source\":\"{folder}/export.toml\",\"definition\":\"5b03e2ab900f0a5605bfa3862acec52b\",\"failures\":[],\"killed\":false,\"earlier_steps\":[],\"series\":\"358cbdc955bb395ef6ceeb8dfcd658c9\",\"replay_of\":null}');
INSERT INTO `chunkwise_job_details` VALUES (3,'{\"source\":\"{folder}/load.toml\",\"definition\":\"5566cc6d6ec7c26147f21e0a3d8e0ab4\",\"failures\":[],\"killed\":false,\"earlier_steps\":[],\"series\":\"9fe327b888ed4a26d3bbb68f6e3984b1\",\"replay_of\":null}');
INSERT INTO `chunkwise_job_details` VALUES (4,'{\"source\":\"{folder}/export.toml\",\"definition\":\"5b03e2ab900f0a5605bfa3862acec52b\",\"failures\":[],\"killed\":false,\"earlier_steps\":[],\"series\":\"5e631b47c6e813cb469d29703d6c81b8\",\"replay_of\":null}');
INSERT INTO `chunkwise_job_details` VALUES (5,'{\"source\":\"{folder}/inbox.toml\",\"definition\":\"da0bcedaa7b28c18ae7889ca2901bd56\",\"failures\":[],\"killed\":false,\"earlier_steps\":[],\"series\":\"d41d8cd98f00b204e9800998ecf8427e\",\"replay_of\":null}');
INSERT INTO `chunkwise_job_details` VALUES (6,'{\"source\":\"{folder}/keys.toml\",\"definition\":\"e8d882d70edcdf55ff87d89e451cff9f\",\"failures\":[],\"killed\":false,\"earlier_steps\":[],\"series\":\"d41d8cd98f00b204e9800998ecf8427e\",\"replay_of\":null}');
INSERT INTO `chunkwise_job_details` VALUES (7,'{\"source\":\"{folder}/flow.toml\",\"definition\":\"3c1118e87a053a5b403d39f19fd4d832\",\"failures\":[],\"killed\":false,\"earlier_steps\":[],\"series\":\"d41d8cd98f00b204e9800998ecf8427e\",\"replay_of\":null}');
INSERT INTO `chunkwise_job_details` VALUES (8,'{\"source\":\"{folder}/review.toml\",\"definition\":\"0c68b4273f2f3bee05bd5ff56747bbe9\",\"failures\":[],\"killed\":false,\"earlier_steps\":[],\"series\":\"9db8a01bee4d993e6f830a455c484664\",\"replay_of\":null}');
INSERT INTO `chunkwise_job_details` VALUES (9,'{\"source\":\"{folder}/review.toml\",\"definition\":\"0c68b4273f2f3bee05bd5ff56747bbe9\",\"failures\":[],\"killed\":false,\"earlier_steps\":[],\"series\":\"92fd7e221632cffce9549ac7ca6d692f\",\"replay_of\":null}');
CREATE TABLE `chunkwise_lease` (
  `LEASE_KEY` varchar(32) NOT NULL,
  `TOKEN` bigint(20) NOT NULL,
  `HOLDER` text NOT NULL,
  `BACKEND` text NOT NULL,
  `EXPIRES` datetime(6) NOT NULL,
  PRIMARY KEY (`LEASE_KEY`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `chunkwise_lease` VALUES ('246da9d66121396ada294cb66d8df6cf',3060075257756909310,'process 27755 on localhost','chunkwise_4eab455c169956ae8abb54c90ecf08a6','2026-12-31 11:23:59.588218');
INSERT INTO `chunkwise_lease` VALUES ('53f1bc1ca5d64ee40c21f84c02a0ae5c',-8020749441879152631,'process 27786 on localhost','chunkwise_3c086871fbdb37a758a7affd0653d20a','2026-12-31 11:23:59.931999');
INSERT INTO `chunkwise_lease` VALUES ('abc15e287d98aaa808eb3b4428a42830',2423768917302039980,'process 27768 on localhost','chunkwise_7cfc66e9a7cee92242b21940fce1cad7','2026-12-31 11:23:59.727632');
INSERT INTO `chunkwise_lease` VALUES ('cdf20c56662318693013b898ac4d3222',-1249919622066547712,'process 27813 on localhost','chunkwise_701f86586df2836549a9aab94974871f','2026-12-31 11:24:00.070344');
INSERT INTO `chunkwise_lease` VALUES ('e0c89b74199b6edd70dc145d883f7dbe',1499693215362445795,'process 27746 on localhost','chunkwise_ab85b3d07a3cd38af72d14a525d41190','2026-12-31 11:23:59.494835');
CREATE TABLE `chunkwise_note` (
  `TOPIC` varchar(100) NOT NULL,
  `NAME` varchar(100) NOT NULL,
  `BODY` longtext NOT NULL,
  PRIMARY KEY (`TOPIC`,`NAME`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `chunkwise_reject` (
  `step_key` varchar(32) NOT NULL,
  `job_name` text NOT NULL,
  `step_name` text NOT NULL,
  `number` bigint(20) NOT NULL,
  `phase` text NOT NULL,
  `class` text NOT NULL,
  `message` longtext NOT NULL,
  `source` text DEFAULT NULL,
  `line` bigint(20) DEFAULT NULL,
  `heading` longblob NOT NULL,
  `raw` longblob DEFAULT NULL,
  `mended` longblob DEFAULT NULL,
  `masked` tinyint(1) NOT NULL,
  `round` bigint(20) NOT NULL,
  `resolved` tinyint(1) NOT NULL,
  `encoding` text DEFAULT NULL,
  `line_end` longblob DEFAULT NULL,
  `dedup_keys` text NOT NULL,
  `cause` varchar(16) NOT NULL,
  PRIMARY KEY (`step_key`,`number`),
  UNIQUE KEY `step_key` (`step_key`,`resolved`,`cause`,`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `chunkwise_reject` VALUES ('df009aaf0b28045d889fa59af615ccb0','load','load',1,'write','data.constraint.not-null','table orders: column total: it cannot be NULL','{folder}/orders-2025-01-02.csv',3,0x69642C746F74616C0A,0x352C,NULL,0,0,0,NULL,NULL,'','2573bb0767bf5ab8');
INSERT INTO `chunkwise_reject` VALUES ('df009aaf0b28045d889fa59af615ccb0','load','load',2,'read','data.conversion','column `total`: \"zwölf\" is not a decimal number such as 1234.50','{folder}/orders-2025-01-02.csv',6,0x69642C746F74616C0A,0x382C7A77C3B66C66,NULL,0,0,0,NULL,NULL,'','09a93f853f6d5efa');
INSERT INTO `chunkwise_reject` VALUES ('e9397cf9732392f439d1be38b67d1bec','load','load',1,'read','data.conversion','column `total`: \"many\" is not a decimal number such as 1234.50','{folder}/orders-2025-01-01.csv',3,0x69642C746F74616C0A,0x322C6D616E79,NULL,0,0,0,NULL,NULL,'','09a93f853f6d5efa');
CREATE TABLE `chunkwise_repository` (
  `ID` varchar(32) NOT NULL,
  `SCHEMA_VERSION` bigint(20) NOT NULL,
  PRIMARY KEY (`ID`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `chunkwise_repository` VALUES ('a37aeb7c050c11f28c4e02fc00000001',1);
CREATE TABLE `chunkwise_series` (
  `JOB_NAME` varchar(100) NOT NULL,
  `SERIES_KEY` varchar(32) NOT NULL,
  `JOB_INSTANCE_ID` bigint(20) NOT NULL,
  PRIMARY KEY (`JOB_NAME`,`SERIES_KEY`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `chunkwise_series` VALUES ('export','358cbdc955bb395ef6ceeb8dfcd658c9',2);
INSERT INTO `chunkwise_series` VALUES ('export','5e631b47c6e813cb469d29703d6c81b8',4);
INSERT INTO `chunkwise_series` VALUES ('flow','d41d8cd98f00b204e9800998ecf8427e',7);
INSERT INTO `chunkwise_series` VALUES ('inbox','d41d8cd98f00b204e9800998ecf8427e',5);
INSERT INTO `chunkwise_series` VALUES ('keys','d41d8cd98f00b204e9800998ecf8427e',6);
INSERT INTO `chunkwise_series` VALUES ('load','9fe327b888ed4a26d3bbb68f6e3984b1',3);
INSERT INTO `chunkwise_series` VALUES ('load','afa8c64f092bbaaad54774762c49a784',1);
INSERT INTO `chunkwise_series` VALUES ('review','92fd7e221632cffce9549ac7ca6d692f',9);
INSERT INTO `chunkwise_series` VALUES ('review','9db8a01bee4d993e6f830a455c484664',8);
CREATE TABLE `chunkwise_state` (
  `state_key` varchar(32) NOT NULL,
  `kind` text NOT NULL,
  `name` text NOT NULL,
  `type` text DEFAULT NULL,
  `value` longtext DEFAULT NULL,
  `version` bigint(20) NOT NULL,
  PRIMARY KEY (`state_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `chunkwise_state` VALUES ('5a54c5ac47e2a087e05fe14c6ac70d9c','sequence','invoice','integer','106',4);
INSERT INTO `chunkwise_state` VALUES ('5b4c99c57e287c230bcec2fbf7e2c248','mark','exported','integer','3',7);
INSERT INTO `chunkwise_state` VALUES ('a1f31f3f8517e47986b93e401fa8c500','holder of mark','exported','text','execution 4 of job `export`',4);
CREATE TABLE `chunkwise_step_details` (
  `STEP_EXECUTION_ID` bigint(20) NOT NULL,
  `RETRY_COUNT` bigint(20) NOT NULL,
  `DETAILS` longtext NOT NULL,
  PRIMARY KEY (`STEP_EXECUTION_ID`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `chunkwise_step_details` VALUES (1,0,'{\"pass\":0,\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"checkpoint\":{\"decider\":\"mysql://root@{server}/{database}\",\"sequence\":4,\"position\":[[[\"\",{\"offset\":30,\"xxh3\":2045153021531981168,\"line\":5,\"last\":\"Lf\",\"may_be_utf8\":false}]]],\"is_complete\":true},\"failures\":[],\"progress\":{\"done\":30,\"total\":30},\"killed\":false,\"has_loose_work\":false,\"has_branches\":false,\"place\":{\"horizon\":9223372036854775807,\"furthest\":9223372036854775807,\"began\":1}}');
INSERT INTO `chunkwise_step_details` VALUES (2,0,'{\"pass\":0,\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"checkpoint\":{\"decider\":\"mysql://root@{server}/{database}\",\"sequence\":4,\"position\":[{\"key\":[\"id\"],\"last\":[[\"integer\",\"3\"]],\"upper\":[[\"integer\",\"3\"]],\"rows\":2}],\"is_complete\":true},\"failures\":[],\"killed\":false,\"has_loose_work\":false,\"has_branches\":false,\"place\":{\"horizon\":9223372036854775807,\"furthest\":9223372036854775807,\"began\":2}}');
INSERT INTO `chunkwise_step_details` VALUES (3,0,'{\"pass\":0,\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"checkpoint\":{\"decider\":\"mysql://root@{server}/{database}\",\"sequence\":3,\"position\":[[[\"\",{\"offset\":48,\"xxh3\":12803937933219312489,\"line\":7,\"last\":\"Text\",\"may_be_utf8\":false}]]],\"is_complete\":false},\"failures\":[],\"progress\":{\"done\":48,\"total\":89},\"killed\":false,\"has_loose_work\":false,\"has_branches\":false,\"place\":{\"horizon\":9223372036854775807,\"furthest\":9223372036854775807,\"began\":3}}');
INSERT INTO `chunkwise_step_details` VALUES (4,0,'{\"pass\":0,\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"checkpoint\":{\"decider\":\"mysql://root@{server}/{database}\",\"sequence\":2,\"position\":[{\"key\":[\"id\"],\"last\":[[\"integer\",\"6\"]],\"upper\":[[\"integer\",\"9\"]],\"rows\":2}],\"is_complete\":false},\"failures\":[],\"killed\":false,\"has_loose_work\":false,\"has_branches\":false,\"place\":{\"horizon\":9223372036854775807,\"furthest\":9223372036854775807,\"began\":4}}');
INSERT INTO `chunkwise_step_details` VALUES (5,0,'{\"pass\":0,\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"checkpoint\":{\"decider\":\"mysql://root@{server}/{database}\",\"sequence\":2,\"position\":[[[\"\",{\"offset\":18,\"xxh3\":1288980964930627365,\"line\":10,\"last\":\"Lf\",\"may_be_utf8\":false}]]],\"is_complete\":true},\"failures\":[],\"progress\":{\"done\":18,\"total\":18},\"killed\":false,\"has_loose_work\":false,\"has_branches\":false,\"place\":{\"horizon\":9223372036854775807,\"furthest\":9223372036854775807,\"began\":5}}');
INSERT INTO `chunkwise_step_details` VALUES (6,0,'{\"pass\":0,\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"checkpoint\":{\"decider\":\"mysql://root@{server}/{database}\",\"sequence\":3,\"position\":[{\"messages\":4}],\"is_complete\":false},\"failures\":[],\"killed\":false,\"has_loose_work\":false,\"has_branches\":false,\"place\":{\"horizon\":9223372036854775807,\"furthest\":9223372036854775807,\"began\":5}}');
INSERT INTO `chunkwise_step_details` VALUES (7,0,'{\"pass\":0,\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"checkpoint\":{\"decider\":\"mysql://root@{server}/{database}\",\"sequence\":2,\"position\":[[[\"\",{\"offset\":58,\"xxh3\":17626136615926963709,\"line\":14,\"last\":\"Lf\",\"may_be_utf8\":false}]]],\"is_complete\":true},\"failures\":[],\"progress\":{\"done\":58,\"total\":58},\"killed\":false,\"has_loose_work\":false,\"has_branches\":false,\"place\":{\"horizon\":9223372036854775807,\"furthest\":9223372036854775807,\"began\":6}}');
INSERT INTO `chunkwise_step_details` VALUES (8,0,'{\"pass\":0,\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"checkpoint\":{\"decider\":\"mysql://root@{server}/{database}\",\"sequence\":1,\"position\":[{\"id\":{\"epoch\":1,\"random\":2826113275},\"pass\":0,\"checkpoints\":\"Refuse\",\"partitions\":[{\"share\":[{\"above\":null,\"start\":{\"key\":[\"n\"],\"last\":[],\"upper\":[[\"integer\",\"4\"]],\"rows\":0},\"rows_before\":0}]},{\"share\":[{\"above\":[[\"integer\",\"4\"]],\"start\":{\"key\":[\"n\"],\"last\":[],\"upper\":[[\"integer\",\"8\"]],\"rows\":0},\"rows_before\":4}]},{\"share\":[{\"above\":[[\"integer\",\"8\"]],\"start\":{\"key\":[\"n\"],\"last\":[],\"upper\":[[\"integer\",\"12\"]],\"rows\":0},\"rows_before\":8}]}]}],\"is_complete\":false},\"failures\":[],\"killed\":false,\"has_loose_work\":false,\"has_branches\":false,\"place\":{\"horizon\":9223372036854775807,\"furthest\":9223372036854775807,\"began\":6},\"is_managing\":true}');
INSERT INTO `chunkwise_step_details` VALUES (9,0,'{\"pass\":0,\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"checkpoint\":{\"decider\":\"mysql://root@{server}/{database}\",\"sequence\":4,\"position\":[{\"key\":[\"n\"],\"last\":[[\"integer\",\"4\"]],\"upper\":[[\"integer\",\"4\"]],\"rows\":4}],\"is_complete\":true},\"failures\":[],\"killed\":false,\"has_loose_work\":false,\"has_branches\":false,\"place\":{\"horizon\":0,\"furthest\":0,\"began\":0},\"partition\":{\"plan\":{\"epoch\":1,\"random\":2826113275},\"index\":0}}');
INSERT INTO `chunkwise_step_details` VALUES (10,0,'{\"pass\":0,\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"checkpoint\":{\"decider\":\"mysql://root@{server}/{database}\",\"sequence\":2,\"position\":[{\"key\":[\"n\"],\"last\":[[\"integer\",\"6\"]],\"upper\":[[\"integer\",\"8\"]],\"rows\":2}],\"is_complete\":false},\"failures\":[],\"killed\":false,\"has_loose_work\":false,\"has_branches\":false,\"place\":{\"horizon\":0,\"furthest\":0,\"began\":0},\"partition\":{\"plan\":{\"epoch\":1,\"random\":2826113275},\"index\":1}}');
INSERT INTO `chunkwise_step_details` VALUES (11,0,'{\"pass\":0,\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"checkpoint\":{\"decider\":\"mysql://root@{server}/{database}\",\"sequence\":2,\"position\":null,\"is_complete\":true},\"failures\":[],\"killed\":false,\"has_loose_work\":false,\"has_branches\":false,\"place\":{\"horizon\":9223372036854775807,\"furthest\":9223372036854775807,\"began\":7},\"lane\":{\"name\":\"both.left\",\"forks\":[{\"place\":{\"horizon\":0,\"furthest\":0,\"began\":7},\"has_run_a_step\":false,\"floor\":0,\"context\":{\"@class\":\"java.util.HashMap\"}}],\"context\":{\"@class\":\"java.util.HashMap\"},\"has_stopped_itself\":false}}');
INSERT INTO `chunkwise_step_details` VALUES (12,0,'{\"pass\":0,\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"checkpoint\":{\"decider\":\"mysql://root@{server}/{database}\",\"sequence\":2,\"position\":null,\"is_complete\":true},\"failures\":[],\"killed\":false,\"has_loose_work\":false,\"has_branches\":false,\"place\":{\"horizon\":9223372036854775807,\"furthest\":9223372036854775807,\"began\":7},\"lane\":{\"name\":\"both.right\",\"forks\":[{\"place\":{\"horizon\":0,\"furthest\":0,\"began\":7},\"has_run_a_step\":false,\"floor\":0,\"context\":{\"@class\":\"java.util.HashMap\"}}],\"context\":{\"@class\":\"java.util.HashMap\"},\"has_stopped_itself\":false}}');
INSERT INTO `chunkwise_step_details` VALUES (13,0,'{\"pass\":0,\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"checkpoint\":{\"decider\":\"mysql://root@{server}/{database}\",\"sequence\":2,\"position\":null,\"is_complete\":true},\"failures\":[],\"killed\":false,\"has_loose_work\":false,\"has_branches\":false,\"place\":{\"exit_code\":\"COMPLETED\",\"horizon\":9223372036854775807,\"furthest\":9223372036854775807,\"began\":7}}');
INSERT INTO `chunkwise_step_details` VALUES (14,0,'{\"pass\":1,\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"checkpoint\":{\"decider\":\"mysql://root@{server}/{database}\",\"sequence\":4,\"position\":null,\"is_complete\":true},\"failures\":[],\"killed\":false,\"has_loose_work\":false,\"has_branches\":false,\"place\":{\"exit_code\":\"COMPLETED\",\"horizon\":9223372036854775807,\"furthest\":9223372036854775807,\"began\":7}}');
INSERT INTO `chunkwise_step_details` VALUES (15,0,'{\"pass\":0,\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"checkpoint\":{\"decider\":\"mysql://root@{server}/{database}\",\"sequence\":3,\"position\":null,\"is_complete\":true},\"failures\":[],\"killed\":false,\"has_loose_work\":false,\"has_branches\":false,\"place\":{\"horizon\":9223372036854775807,\"furthest\":9223372036854775807,\"began\":8}}');
INSERT INTO `chunkwise_step_details` VALUES (16,0,'{\"pass\":0,\"earlier\":{\"read\":0,\"written\":0,\"filtered\":0,\"read_skips\":0,\"process_skips\":0,\"write_skips\":0,\"commits\":0,\"rollbacks\":0,\"retries\":0},\"checkpoint\":{\"decider\":\"mysql://root@{server}/{database}\",\"sequence\":1,\"position\":null,\"is_complete\":false},\"failures\":[{\"class\":\"command\",\"message\":\"`sh` failed with exit status: 1\",\"place\":null,\"hint\":null}],\"killed\":false,\"has_loose_work\":true,\"has_branches\":false,\"place\":{\"horizon\":9223372036854775807,\"furthest\":9223372036854775807,\"began\":9}}');
CREATE TABLE `copied` (
  `n` bigint(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `copied` VALUES (1);
INSERT INTO `copied` VALUES (2);
INSERT INTO `copied` VALUES (3);
INSERT INTO `copied` VALUES (4);
INSERT INTO `copied` VALUES (5);
INSERT INTO `copied` VALUES (6);
CREATE TABLE `inbox` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `message_id` varchar(255) DEFAULT uuid(),
  `headers` longtext DEFAULT NULL,
  `body` longtext NOT NULL,
  `created_at` datetime(6) NOT NULL DEFAULT utc_timestamp(6),
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=9 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `inbox` VALUES (5,'a3c3abad-050c-11f2-8c4e-02fc00000001',NULL,'{\"n\":1}','2026-12-31 11:23:44.716158');
INSERT INTO `inbox` VALUES (6,'a3c3abc6-050c-11f2-8c4e-02fc00000001',NULL,'{\"n\":5}','2026-12-31 11:23:44.716158');
INSERT INTO `inbox` VALUES (7,'a3c3abdd-050c-11f2-8c4e-02fc00000001',NULL,'{\"n\":2}','2026-12-31 11:23:44.716158');
INSERT INTO `inbox` VALUES (8,'a3c3abf3-050c-11f2-8c4e-02fc00000001',NULL,'{\"n\":6}','2026-12-31 11:23:44.716158');
CREATE TABLE `numbers` (
  `n` bigint(20) DEFAULT NULL,
  `kind` longtext DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `numbers` VALUES (1,'a');
INSERT INTO `numbers` VALUES (2,'a');
INSERT INTO `numbers` VALUES (3,'a');
INSERT INTO `numbers` VALUES (4,'a');
INSERT INTO `numbers` VALUES (5,'a');
INSERT INTO `numbers` VALUES (6,'b');
INSERT INTO `numbers` VALUES (7,'b');
INSERT INTO `numbers` VALUES (8,'b');
INSERT INTO `numbers` VALUES (9,'c');
INSERT INTO `numbers` VALUES (10,'c');
INSERT INTO `numbers` VALUES (11,'c');
INSERT INTO `numbers` VALUES (12,'c');
CREATE TABLE `orders` (
  `id` bigint(20) DEFAULT NULL,
  `total` decimal(8,2) NOT NULL,
  `invoice` bigint(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `orders` VALUES (1,1.10,101);
INSERT INTO `orders` VALUES (3,3.30,102);
INSERT INTO `orders` VALUES (4,4.40,103);
INSERT INTO `orders` VALUES (6,6.60,104);
INSERT INTO `orders` VALUES (7,7.70,105);
INSERT INTO `orders` VALUES (9,9.90,106);
CREATE TABLE `taken` (
  `n` bigint(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `taken` VALUES (1);
INSERT INTO `taken` VALUES (2);
INSERT INTO `taken` VALUES (3);
INSERT INTO `taken` VALUES (4);
CREATE TABLE `visits` (
  `step` varchar(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `visits` VALUES ('left');
INSERT INTO `visits` VALUES ('right');
INSERT INTO `visits` VALUES ('round');
INSERT INTO `visits` VALUES ('round');
