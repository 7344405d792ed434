<?xml version="1.0" encoding="UTF-8"?>
<!-- Jobs that Spring Batch 6.0 begins and chunkwise finishes. Its beans have moved, and take constructor arguments. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:batch="http://www.springframework.org/schema/batch"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:c="http://www.springframework.org/schema/c"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd
      http://www.springframework.org/schema/batch https://www.springframework.org/schema/batch/spring-batch.xsd">

  <import resource="common/database.xml"/>

  <batch:job-repository id="jobRepository"/>

  <batch:job id="fromFile">
    <batch:step id="fromFile.start" next="fromFile.copy">
      <batch:tasklet ref="started"/>
    </batch:step>
    <batch:step id="fromFile.copy">
      <batch:tasklet>
        <batch:chunk reader="input" writer="tableAndFile" commit-interval="10"/>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <batch:job id="fromCursor">
    <batch:step id="fromCursor.start" next="fromCursor.copy">
      <batch:tasklet ref="started"/>
    </batch:step>
    <batch:step id="fromCursor.copy">
      <batch:tasklet>
        <batch:chunk reader="cursor" writer="tableAndFile" commit-interval="10"/>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <batch:job id="fromPages">
    <batch:step id="fromPages.start" next="fromPages.copy">
      <batch:tasklet ref="started"/>
    </batch:step>
    <batch:step id="fromPages.copy">
      <batch:tasklet>
        <batch:chunk reader="pages" writer="tableAndFile" commit-interval="10"/>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <bean id="started" class="org.springframework.batch.core.step.tasklet.SystemCommandTasklet"
      p:timeout="60000" p:terminationCheckInterval="20">
    <property name="command">
      <array>
        <value>sh</value>
        <value>-c</value>
        <value>echo started >> starts.txt</value>
      </array>
    </property>
  </bean>

  <bean id="input" class="org.springframework.batch.infrastructure.item.file.FlatFileItemReader"
      p:resource="file:orders.csv" p:linesToSkip="1">
    <constructor-arg>
      <bean class="org.springframework.batch.infrastructure.item.file.mapping.DefaultLineMapper">
        <property name="lineTokenizer">
          <bean class="org.springframework.batch.infrastructure.item.file.transform.DelimitedLineTokenizer"
              p:names="${orders.columns}"/>
        </property>
        <property name="fieldSetMapper">
          <bean class="org.springframework.batch.infrastructure.item.file.mapping.BeanWrapperFieldSetMapper"
              p:targetType="shop.Order"/>
        </property>
      </bean>
    </constructor-arg>
  </bean>

  <bean id="orderRows" class="org.springframework.jdbc.core.BeanPropertyRowMapper" c:mappedClass="shop.Order"/>

  <bean id="cursor" class="org.springframework.batch.infrastructure.item.database.JdbcCursorItemReader"
      c:dataSource-ref="dataSource" c:rowMapper-ref="orderRows"
      c:sql="SELECT id, customer, quantity, price FROM archive ORDER BY id"/>

  <bean id="pages" class="org.springframework.batch.infrastructure.item.database.JdbcPagingItemReader"
      p:rowMapper-ref="orderRows" p:pageSize="7">
    <constructor-arg ref="dataSource"/>
    <constructor-arg>
      <bean class="org.springframework.batch.infrastructure.item.database.support.SqlPagingQueryProviderFactoryBean"
          p:dataSource-ref="dataSource" p:selectClause="id, customer, quantity, price"
          p:fromClause="archive" p:sortKey="id"/>
    </constructor-arg>
  </bean>

  <bean id="tableAndFile" class="org.springframework.batch.infrastructure.item.support.CompositeItemWriter">
    <constructor-arg type="java.util.List">
      <list>
        <ref bean="insertOrders"/>
        <ref bean="copy"/>
      </list>
    </constructor-arg>
  </bean>

  <bean id="insertOrders" class="org.springframework.batch.infrastructure.item.database.JdbcBatchItemWriter"
      p:dataSource-ref="dataSource" p:sql="INSERT INTO orders VALUES (:id, :customer, :quantity, :price)">
    <property name="itemSqlParameterSourceProvider">
      <bean class="org.springframework.batch.infrastructure.item.database.BeanPropertyItemSqlParameterSourceProvider"/>
    </property>
  </bean>

  <bean id="copy" class="org.springframework.batch.infrastructure.item.file.FlatFileItemWriter">
    <constructor-arg name="resource" value="file:copy.csv"/>
    <constructor-arg name="lineAggregator">
      <bean class="org.springframework.batch.infrastructure.item.file.transform.DelimitedLineAggregator"
          p:delimiter=";">
        <property name="fieldExtractor">
          <bean class="org.springframework.batch.infrastructure.item.file.transform.BeanWrapperFieldExtractor"
              c:names="${orders.columns}"/>
        </property>
      </bean>
    </constructor-arg>
  </bean>
</beans>
